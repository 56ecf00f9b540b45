"""Match photos on a Slurm cluster, from a login node. Needs the slurm extra and a shared file system.

deploy/certificates.sh ~/dollhouse-tls
python deploy/slurm.py PHOTOS RUN --tls ~/dollhouse-tls --jobs 20 --cores 16
"""

import argparse
from pathlib import Path

import dask
import dollhouse
from dask_jobqueue import SLURMCluster
from distributed import Security

_PRELOAD = "dollhouse.dataflow.tls"
_SPARE_MINUTES = 3  # between a worker's retirement and the end of its job


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos")
    parser.add_argument("run")
    parser.add_argument("--tls", type=Path, required=True, help="the folder that certificates.sh wrote")
    parser.add_argument("--jobs", type=int, default=4, help="the most jobs at once")
    parser.add_argument("--cores", type=int, default=8, help="per job")
    parser.add_argument("--minutes", type=int, default=60, help="per job")
    parser.add_argument("--partition")
    parser.add_argument("--interface", help="the network that the compute nodes reach this machine on")
    arguments = parser.parse_args()

    certificate = dict.fromkeys(("cert", "key"), str(arguments.tls.resolve() / "node.pem"))
    tls = dict.fromkeys(("scheduler", "worker", "client"), certificate)
    tls_settings = {"tls": tls | {"ca-file": str(arguments.tls.resolve() / "ca.pem")}, "require-encryption": True}
    dask.config.update(dask.config.config, {"distributed": {"comm": tls_settings}})
    lifetime = [f"--lifetime={arguments.minutes - _SPARE_MINUTES}m", "--lifetime-stagger=30s"]
    with SLURMCluster(
        queue=arguments.partition,
        cores=arguments.cores,
        processes=arguments.cores,
        memory=f"{2 * arguments.cores}GB",
        walltime=str(arguments.minutes),
        worker_extra_args=[*lifetime, "--no-dashboard", f"--preload={_PRELOAD}", f"--preload-nanny={_PRELOAD}"],
        interface=arguments.interface,
        protocol="tls://",
        security=Security(),
        scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0", "preload": [_PRELOAD]},
    ) as cluster:
        cluster.adapt(minimum_jobs=1, maximum_jobs=arguments.jobs)  # replaces workers as they retire
        print(dollhouse.match(arguments.photos, arguments.run, scheduler=cluster.scheduler_address))


if __name__ == "__main__":
    main()
