# UNTRIED: no container engine has built or run this file.
# From the top of the checkout: docker build -f examples/deploy/Dockerfile -t charter .
FROM golang:1.26-trixie AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    make install DESTDIR=/out

# The controller runs git, and a workflow's commands need a shell. There is no bubblewrap: a container's
# default seccomp profile forbids its namespaces, so the sandbox is Landlock, on Linux 6.2 or later.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 7420 --user-group --home-dir /var/lib/charter --shell /usr/sbin/nologin charter \
    && install -d -m 700 -o charter -g charter /var/lib/charter
COPY --from=build /out/ /
USER 7420:7420
VOLUME /var/lib/charter
EXPOSE 7420
# tini reaps what a killed command leaves behind.
ENTRYPOINT ["tini", "--", "charter", "serve", "--state", "/var/lib/charter", "--listen", "0.0.0.0:7420", "--log-format", "json"]
