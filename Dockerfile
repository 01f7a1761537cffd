FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --package gatec --package gatec-controller \
    && image/assemble.sh target/release /image \
    && ! readelf --program-headers /image/usr/local/bin/gatec | grep --quiet INTERP

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/local/bin
USER 65532:65532
ENTRYPOINT ["gatec"]
