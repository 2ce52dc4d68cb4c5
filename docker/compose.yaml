# One node. docs/deploying.md shows how to make its keys.
services:
  karstd:
    image: karst
    build:
      context: ..
      dockerfile: docker/Dockerfile
    ports:
      - "7700:7700"
      # Tokens would cross the network in the clear, so this port is for a proxy that ends TLS.
      - "127.0.0.1:7701:7701"
    environment:
      KARST_TOKEN_KEYS: /etc/karst/keys/tokens.pub
      KARST_TCP_KEY: /etc/karst/keys/tcp.key
    volumes:
      - worlds:/var/lib/karst
      - ./keys:/etc/karst/keys:ro
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 30s

volumes:
  worlds:
