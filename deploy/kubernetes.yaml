# Three nodes on a PostgreSQL of your own. docs/cluster.md shows the two secrets that they need.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: karstd
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app: karstd}
  template:
    metadata:
      labels: {app: karstd}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Over unready_seconds and drain_seconds together.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 700
        fsGroup: 700
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: karstd}
      containers:
        - name: karstd
          image: karst:0.2.0
          ports:
            - {name: tcp, containerPort: 7700}
            - {name: http, containerPort: 7701}
          env:
            - name: KARST_DATABASE
              valueFrom:
                secretKeyRef: {name: karst-database, key: url}
            - {name: KARST_TOKEN_KEYS, value: /etc/karst/keys/tokens.pub}
            - {name: KARST_TCP_KEY, value: /etc/karst/keys/tcp.key}
            # karstd would count the machine's processors, and not this container's share.
            - {name: KARST_WORKERS, value: "4"}
            - {name: KARST_UNREADY_SECONDS, value: "5"}
            # Addresses of the cluster's own network, such as an ingress has.
            - {name: KARST_PROXIES, value: "10.*"}
          resources:
            requests: {cpu: "4", memory: 1Gi}
            limits: {memory: 2Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
          # The kernel would accept a TCP probe for a stuck loop, but only the loop answers /healthz.
          # The header gets it past max_connections, so that a node is not restarted for being full.
          livenessProbe:
            httpGet: {path: /healthz, port: http, httpHeaders: [{name: Karst-Probe, value: liveness}]}
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /var/lib/karst}
            - {name: keys, mountPath: /etc/karst/keys, readOnly: true}
      volumes:
        - name: cache
          emptyDir: {sizeLimit: 2Gi}
        - name: keys
          secret: {secretName: karst-keys, defaultMode: 0440}
---
# Players' TCP, which is encrypted. Local keeps their addresses, for address_connections.
apiVersion: v1
kind: Service
metadata:
  name: karstd
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  selector: {app: karstd}
  ports:
    - {name: tcp, port: 7700, targetPort: tcp}
---
# HTTP and WebSocket, for an ingress that ends TLS.
apiVersion: v1
kind: Service
metadata:
  name: karstd-http
spec:
  selector: {app: karstd}
  ports:
    - {name: http, port: 7701, targetPort: http}
