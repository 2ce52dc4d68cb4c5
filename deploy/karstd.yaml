# karstd's settings. `karstd --help` lists them all.
data: /var/lib/karst

# To serve players, make keys with `karst keygen`, let the user karst read them, and set these.
# listen: 0.0.0.0:7700
# http: 0.0.0.0:7701
# token_keys: /etc/karst/tokens.pub
# tcp_key: /etc/karst/tcp.key
# tls_cert: /etc/karst/tls.crt
# tls_key: /etc/karst/tls.key
