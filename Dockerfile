# BUILD_IMAGE needs Go, /bin/sh and CA certificates. BASE_IMAGE needs nothing.
ARG BUILD_IMAGE=docker.io/library/golang:1.26
ARG BASE_IMAGE=scratch

# Go cross-compiles, so no platform needs emulation.
FROM --platform=$BUILDPLATFORM $BUILD_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=v0.0.0-dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -buildvcs=false -ldflags "-s -w -X main.version=$VERSION" -o /cks-autoscaler ./cmd/cks-autoscaler

FROM $BASE_IMAGE
ARG VERSION=v0.0.0-dev
LABEL org.opencontainers.image.title="cks-autoscaler" \
      org.opencontainers.image.description="Cluster Autoscaler provider for CloudStack Kubernetes Service" \
      org.opencontainers.image.version="$VERSION"
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build /cks-autoscaler /cks-autoscaler
# Numeric, so that the kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/cks-autoscaler"]
