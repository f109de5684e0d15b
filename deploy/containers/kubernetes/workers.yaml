# Workers have no listener to probe. The entries of one that hangs go to another when its lease ends.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: stoker-worker
spec:
  # No `replicas`, so that applying this again does not undo `kubectl scale`.
  selector:
    matchLabels: {app: stoker-worker}
  template:
    metadata:
      labels: {app: stoker-worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 90  # Longer than a view's `timeout`.
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: stoker
          args: [worker, --config, worker.toml]
          env:
            - name: STOKER_SECRET_KEY
              valueFrom: {secretKeyRef: {name: stoker, key: STOKER_SECRET_KEY}}
            - name: DB_PASSWORD
              valueFrom: {secretKeyRef: {name: stoker, key: DB_PASSWORD}}
          resources:
            requests: {cpu: 500m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/stoker, readOnly: true}
      volumes:
        - {name: config, configMap: {name: stoker-worker}}
