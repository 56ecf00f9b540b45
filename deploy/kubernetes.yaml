# For the Dask Kubernetes operator, installed in the namespace dask-operator. Set the images and the bucket, then:
#   deploy/certificates.sh tls && kubectl create secret generic dollhouse-tls --from-file tls
#   kubectl create configmap dollhouse-dask --from-env-file deploy/tls.env
#   kubectl create secret generic dollhouse-s3 --from-literal AWS_ACCESS_KEY_ID=... --from-literal AWS_SECRET_ACCESS_KEY=...
#   kubectl apply -f deploy/kubernetes.yaml
apiVersion: kubernetes.dask.org/v1
kind: DaskJob
metadata: {name: dollhouse}
spec:
  job:
    spec:
      restartPolicy: OnFailure  # the same command resumes
      volumes: &volumes [{name: tls, secret: {secretName: dollhouse-tls}}]
      containers:
        - name: match
          image: dollhouse
          args: [dollhouse, match, "s3://BUCKET/photos", --out, "s3://BUCKET/run", --scheduler, "tls://dollhouse-scheduler:8786"]
          envFrom: &settings [{configMapRef: {name: dollhouse-dask}}, {secretRef: {name: dollhouse-s3}}]
          volumeMounts: &mounts [{name: tls, mountPath: /tls, readOnly: true}]
          resources: {requests: {cpu: "1", memory: 2Gi}}
  cluster:
    spec:
      scheduler:
        spec:
          volumes: *volumes
          containers:
            - name: scheduler
              image: dollhouse
              args: [dask, scheduler, --no-dashboard, --dashboard-address, ":8787"]
              env:  # only the API through which the operator scales; the policy below keeps others off it
                - {name: DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES, value: '["distributed.http.scheduler.api"]'}
              envFrom: *settings
              volumeMounts: *mounts
              ports:
                - {name: tcp-comm, containerPort: 8786, protocol: TCP}
                - {name: http-dashboard, containerPort: 8787, protocol: TCP}
              readinessProbe: {tcpSocket: {port: tcp-comm}}
              resources: {requests: {cpu: "1", memory: 2Gi}}
        service:
          type: ClusterIP
          selector: {dask.org/cluster-name: dollhouse, dask.org/component: scheduler}
          ports:
            - {name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP}
            - {name: http-dashboard, port: 8787, targetPort: http-dashboard, protocol: TCP}
      worker:
        replicas: 2
        spec:
          volumes: *volumes
          containers:
            - name: worker
              image: dollhouse
              args: [dask, worker, "tls://dollhouse-scheduler:8786", --name, $(DASK_WORKER_NAME), --nthreads, "1", --memory-limit, "0", --no-dashboard]
              envFrom: *settings
              volumeMounts: *mounts
              resources: {requests: {cpu: "1", memory: 1Gi}, limits: {memory: 2Gi}}
---
apiVersion: kubernetes.dask.org/v1
kind: DaskAutoscaler
metadata: {name: dollhouse}
spec: {cluster: dollhouse, minimum: 2, maximum: 200}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: dollhouse-scheduler}
spec:
  podSelector: {matchLabels: {dask.org/cluster-name: dollhouse, dask.org/component: scheduler}}
  ingress:
    - {from: [{podSelector: {}}], ports: [{port: 8786}]}
    - {from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: dask-operator}}}], ports: [{port: 8787}]}
---
# Optional. Its results differ slightly from those of CPU workers, so leave it out where a run must repeat exactly.
apiVersion: kubernetes.dask.org/v1
kind: DaskWorkerGroup
metadata: {name: dollhouse-gpu}
spec:
  cluster: dollhouse
  worker:
    replicas: 1
    spec:
      volumes: [{name: tls, secret: {secretName: dollhouse-tls}}]
      containers:
        - name: worker
          image: dollhouse-gpu
          args: [dask, worker, "tls://dollhouse-scheduler:8786", --name, $(DASK_WORKER_NAME), --nworkers, "16", --nthreads, "1", --memory-limit, "0", --no-dashboard]
          envFrom: [{configMapRef: {name: dollhouse-dask}}, {secretRef: {name: dollhouse-s3}}]
          volumeMounts: [{name: tls, mountPath: /tls, readOnly: true}]
          resources: {requests: {cpu: "16", memory: 48Gi}, limits: {nvidia.com/gpu: "1"}}
