# From the checkout's root: docker build -f docker/Dockerfile -t karst .
ARG BASE=debian:12-slim

FROM ${BASE} AS build
ENV DEBIAN_FRONTEND=noninteractive
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
COPY client-lib/js/package.json client-lib/js/
COPY tools/viewer/package.json tools/viewer/
COPY deploy/setup.sh deploy/
RUN deploy/setup.sh build web package
COPY . .
RUN make deb

FROM ${BASE}
COPY --from=build /src/build/dist/*.deb /tmp/
# The user has a fixed number, so that Kubernetes can tell that it is not root.
RUN useradd --system --uid 700 --user-group karst \
    && apt-get update \
    && apt-get install -y --no-install-recommends /tmp/karst_*.deb curl \
    && rm -rf /tmp/karst_*.deb /var/lib/apt/lists/* \
    && install -d -o karst -g karst /var/lib/karst
USER 700
# So karstd refuses to start without KARST_TOKEN_KEYS, or KARST_INSECURE=true.
ENV KARST_DATA=/var/lib/karst KARST_LISTEN=0.0.0.0:7700 KARST_HTTP=0.0.0.0:7701 KARST_LOG_FORMAT=json
VOLUME /var/lib/karst
EXPOSE 7700 7701
HEALTHCHECK --interval=10s --timeout=3s \
    CMD curl -fsk "http${KARST_TLS_CERT:+s}://127.0.0.1:7701/readyz"
ENTRYPOINT ["karstd"]
