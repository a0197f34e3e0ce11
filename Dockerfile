# The same kind of image as `make image` builds without Docker. This file needs
# BuildKit, and no test builds it.
#
#   docker buildx build --platform linux/amd64,linux/arm64 \
#     --build-arg VERSION="$(git describe --tags --always --dirty)" -t REPO:TAG --push .

# Go cross-compiles, so this stage needs no emulation.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-X github.com/forgefleet/forgefleet/internal/version.stamped=$VERSION" \
    -o /out/forgefleet ./cmd/forgefleet

FROM scratch
ARG VERSION=dev
LABEL org.opencontainers.image.title="forgefleet" \
      org.opencontainers.image.source="https://github.com/forgefleet/forgefleet" \
      org.opencontainers.image.version="$VERSION" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build /out/forgefleet /forgefleet
# Numeric, or the kubelet could not verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/forgefleet"]
