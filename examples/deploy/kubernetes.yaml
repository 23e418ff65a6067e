# UNTRIED: no cluster has run these manifests.
#
# Three nodes on a PostgreSQL that you provide. Set the image and its args below, and make the secret:
#   kubectl create secret generic charter --from-literal=CHARTER_DATABASE=postgres://... \
#     --from-literal=CHARTER_GIT_TOKEN=... --from-literal=ANTHROPIC_API_KEY=...
# The service speaks plain HTTP: put an ingress with TLS in front of it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: charter
spec:
  replicas: 3
  selector:
    matchLabels: {app: charter}
  template:
    metadata:
      labels: {app: charter}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would set CHARTER_ variables
      terminationGracePeriodSeconds: 40 # the pause below, and then 20 seconds for calls in flight
      securityContext:
        runAsNonRoot: true
        runAsUser: 7420
        runAsGroup: 7420
        fsGroup: 7420
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: charter}
      containers:
        - name: charter
          image: registry.alder.example/charter:VERSION
          args:
            - --follow=https://github.com/alder/company.git
            - --trust=COMMIT
            - --url=https://charter.alder.example
          envFrom:
            - secretRef: {name: charter}
          ports:
            - {name: http, containerPort: 7420}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          # Not /readyz: a restart doesn't bring a database back.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            preStop: # until the service has stopped sending requests
              exec: {command: [sleep, "5"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: state, mountPath: /var/lib/charter}
            # A run may go on at any node, so each must see the same files.
            - {name: files, mountPath: /var/lib/charter/workspaces, subPath: workspaces}
            - {name: files, mountPath: /var/lib/charter/contexts, subPath: contexts}
            - {name: files, mountPath: /var/lib/charter/skill-data, subPath: skill-data}
            - {name: files, mountPath: /var/lib/charter/accounts, subPath: accounts}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: state, emptyDir: {}} # a node fills it again from the database
        - name: files
          persistentVolumeClaim: {claimName: charter-files}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: charter-files
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: charter
spec:
  selector: {app: charter}
  ports:
    - {name: http, port: 7420, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: charter
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: charter}
