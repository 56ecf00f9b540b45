#!/bin/sh
# Makes a private authority and one certificate for scheduler, workers and client: certificates.sh DIR
# Whoever can read DIR/node.pem can run code on the cluster.
set -eu
umask 077
mkdir -p "$1"
cd "$1"
key="-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
openssl req -x509 $key -days 365 -subj /CN=dollhouse-authority -addext keyUsage=keyCertSign -keyout ca-key.pem -out ca.pem
openssl req -x509 $key -days 365 -subj /CN=dollhouse -CA ca.pem -CAkey ca-key.pem \
    -addext basicConstraints=CA:FALSE -keyout key.pem -out cert.pem
cat key.pem cert.pem > node.pem
rm ca-key.pem key.pem cert.pem
