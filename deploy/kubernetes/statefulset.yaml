# A StatefulSet never starts a pod while the old one lives, so two daemons cannot bid for one account.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: shopbid
  labels: {app.kubernetes.io/name: shopbid}
spec:
  # Never more: a second pod would get a volume of its own, and fight the first over the bids.
  replicas: 1
  serviceName: shopbid
  selector:
    matchLabels: {app.kubernetes.io/name: shopbid}
  template:
    metadata:
      labels: {app.kubernetes.io/name: shopbid}
    spec:
      # Time to finish and record the batch in flight.
      terminationGracePeriodSeconds: 900
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: shopbid
          image: shopbid
          # For SHOPBID_NOTIFY_URLS and SHOPBID_HEARTBEAT_URL.
          envFrom:
            - secretRef: {name: shopbid-notifications, optional: true}
          ports:
            - {name: metrics, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 36
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 10
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 60
            timeoutSeconds: 10
            failureThreshold: 5
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 5Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # Whole volumes: a subPath mount never sees an update.
            - {name: config, mountPath: /etc/shopbid, readOnly: true}
            - {name: credentials, mountPath: /etc/shopbid-credentials, readOnly: true}
            - {name: state, mountPath: /var/lib/shopbid}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: shopbid}
        - name: credentials
          secret: {secretName: shopbid-credentials, optional: true, defaultMode: 0440}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    # SQLite and the locks need a block device, not a network file system.
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          # Over a year for a million products; see docs/deploy.md.
          requests: {storage: 10Gi}
