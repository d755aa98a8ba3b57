FROM golang:1.26.8-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# Without the embedded ClickHouse, the program needs no C library.
RUN CGO_ENABLED=0 go build -tags noembed -trimpath -ldflags '-s -w' -o /runtrail ./cmd/runtrail

# Alpine, for the CA certificates and the health checks' wget.
FROM alpine:3.22
COPY --from=build /runtrail /usr/local/bin/runtrail
USER 65532:65532
ENTRYPOINT ["runtrail"]
