# From the top of the checkout: docker build -f deploy/Dockerfile -t dollhouse .
# For GPU workers, add --build-arg EXTRAS=s3,torch.
FROM python:3.14-slim
ARG EXTRAS=s3

RUN apt-get update && apt-get install -y --no-install-recommends libegl1 libgl1 && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml constraints.txt README.md /source/
COPY pipeline /source/pipeline
COPY catalog /source/catalog
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[$EXTRAS]" && rm -r /source \
    && useradd --create-home --uid 1000 dollhouse

USER dollhouse
WORKDIR /home/dollhouse
ENV DOLLHOUSE_MODELS=/home/dollhouse/models NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility
# The image holds the weights, the quantised network and the compiled kernels, so a container needs no network.
RUN env -u DOLLHOUSE_MODELS HF_HOME=/tmp/hub dollhouse fetch --out models && rm -r /tmp/hub && dollhouse doctor
