ARG GO_IMAGE=docker.io/library/golang:1.26
ARG BASE_IMAGE=docker.io/library/debian:trixie-slim
ARG HELMFILE_IMAGE=ghcr.io/helmfile/helmfile:v1.5.2
ARG SOPS_IMAGE=ghcr.io/getsops/sops:v3.13.1-alpine
ARG YQ_IMAGE=docker.io/mikefarah/yq:4.53.6

FROM $HELMFILE_IMAGE AS helmfile
FROM $SOPS_IMAGE AS sops
FROM $YQ_IMAGE AS yq

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS compile
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=devel
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -trimpath \
      -ldflags "-s -w -X github.com/slipway/slipway/plugin.version=$VERSION" \
      -o /out/slipway ./cmd/slipway

FROM $BASE_IMAGE AS base
# ssh refuses a user id that has no passwd entry, as on OpenShift.
# libnss-unknown makes one up, whatever the container's command is.
RUN useradd --uid 999 --gid 0 --home-dir /home/argocd --no-create-home argocd \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      ca-certificates git libnss-unknown openssh-client \
 && rm -rf /var/lib/apt/lists/* \
 && mkdir -p /app/config/ssh /app/config/tls /home/argocd/cmp-server/config \
 && install -d -o 999 -g 0 -m 775 /home/argocd/cmp-server/plugins \
 && ln -s /app/config/ssh/ssh_known_hosts /etc/ssh/ssh_known_hosts \
 && chmod 755 /var/tmp /run/lock
COPY --chmod=644 plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
COPY deploy/plugins /usr/share/slipway/plugins
COPY --chmod=644 LICENSE /usr/share/LICENSE.slipway
ENV HOME=/home/argocd
WORKDIR /home/argocd
ENTRYPOINT ["slipway", "serve"]
CMD []
LABEL org.opencontainers.image.title="slipway" \
      org.opencontainers.image.description="An Argo CD config management plugin" \
      org.opencontainers.image.source="https://github.com/slipway/slipway" \
      org.opencontainers.image.licenses="Apache-2.0"

FROM base AS slim
# generators/build looks for this file, to say why a build cannot run.
RUN touch /etc/slipway-slim
COPY --from=compile /out/slipway /usr/local/bin/slipway
ARG VERSION=devel
ARG REVISION
LABEL org.opencontainers.image.version=$VERSION org.opencontainers.image.revision=$REVISION
USER 999

FROM base AS default
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends autoconf automake bash jq make \
 && rm -rf /var/lib/apt/lists/*
COPY --from=helmfile /usr/local/bin/helmfile /usr/local/bin/helmfile
COPY --from=sops /usr/local/bin/sops /usr/local/bin/sops
# The commands of argocd-lovely-plugin and argo-cd-helmfile can count on it.
COPY --from=yq /usr/bin/yq /usr/local/bin/yq
COPY --from=compile /out/slipway /usr/local/bin/slipway
ARG VERSION=devel
ARG REVISION
LABEL org.opencontainers.image.version=$VERSION org.opencontainers.image.revision=$REVISION
USER 999
