# PostgreSQL, three nodes, HAProxy and nginx. docs/cluster.md shows how to start them.
x-node: &node
  image: karst
  build:
    context: ..
    dockerfile: docker/Dockerfile
  environment:
    KARST_DATABASE: postgres://karst@postgres/karst
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    KARST_TOKEN_KEYS: /etc/karst/keys/tokens.pub
    KARST_TCP_KEY: /etc/karst/keys/tcp.key
    # Only HAProxy reaches the nodes, and it limits each address itself.
    KARST_PROXIES: "*"
    KARST_UNREADY_SECONDS: "2"
    KARST_EDGE_SECONDS: "1"
  volumes:
    - ./keys:/etc/karst/keys:ro
  depends_on:
    postgres:
      condition: service_healthy
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 30s

services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: karst
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes:
      - worlds:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, karst]
      interval: 2s
      retries: 30
    restart: unless-stopped

  node1: *node
  node2: *node
  node3: *node

  haproxy:
    image: haproxy:2.6
    ports:
      - "7700:7700"
    environment:
      KARST_FRONT_TCP: ":7700"
      KARST_FRONT_HTTP: ":7701"
      # Every HTTP connection comes from nginx.
      KARST_HTTP_PER_ADDRESS: "100000"
    volumes:
      - ../deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    depends_on: [node1, node2, node3]
    restart: unless-stopped

  nginx:
    image: nginx:1.22
    ports:
      # Add a certificate to nginx.conf before you open this to the network.
      - "127.0.0.1:7701:8080"
    volumes:
      - ../deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on: [haproxy]
    restart: unless-stopped

volumes:
  worlds:
