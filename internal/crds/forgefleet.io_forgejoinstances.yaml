---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: forgejoinstances.forgefleet.io
spec:
  group: forgefleet.io
  names:
    categories:
    - forgejo
    kind: ForgejoInstance
    listKind: ForgejoInstanceList
    plural: forgejoinstances
    singular: forgejoinstance
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.url
      name: URL
      type: string
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ForgejoInstance is a Forgejo server that resources can refer
          to.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ForgejoInstanceSpec says how to reach a server, and how hard
              it may be used.
            properties:
              basicAuthSecretRef:
                description: |-
                  BasicAuthSecretRef names a Secret with a site admin's "username" and "password". Gitea, and
                  Forgejo before 16, issue access tokens only for those.
                properties:
                  name:
                    description: Name is the Secret's.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: Namespace is the Secret's.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                - namespace
                type: object
              maxDeletionsPerHour:
                default: 50
                description: |-
                  MaxDeletionsPerHour is how many objects the deletion of resources may delete on the server in an
                  hour, for all replicas together. Past it, deletions wait until they are released. 0 is no limit.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              migrations:
                default: {}
                description: Migrations bounds the imports of repositories.
                properties:
                  maxConcurrent:
                    default: 2
                    description: MaxConcurrent is how many run at once on the server,
                      for all replicas together.
                    format: int32
                    maximum: 100
                    minimum: 1
                    type: integer
                  timeout:
                    default: 15m
                    description: Timeout is how long one may take. It should be no
                      less than the server's own limit.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of at least 1s, such as 15m
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$')
                        && duration(self) >= duration('1s')
                type: object
              rateLimit:
                default: {}
                description: |-
                  RateLimit caps the requests of all replicas together. Instances with one URL
                  share the lowest of their limits.
                properties:
                  burst:
                    default: 50
                    description: Burst is how many requests may be sent at once after
                      a quiet spell.
                    format: int32
                    maximum: 1000000
                    minimum: 1
                    type: integer
                  maxInFlight:
                    description: |-
                      MaxInFlight is how many requests may be open at once, though each replica may
                      always have one. By default only the workers limit it.
                    format: int32
                    maximum: 1000000
                    minimum: 1
                    type: integer
                  qps:
                    default: 50
                    description: QPS is the sustained number of requests per second.
                      It may be a fraction.
                    type: number
                    x-kubernetes-validations:
                    - message: must be from 0.01 to 1000000
                      rule: self >= 0.01 && self <= 1000000.0
                  resyncPercent:
                    default: 50
                    description: |-
                      ResyncPercent is how much of qps the checks for drift may use. If that cannot cover
                      the resync period, the period is multiplied and the ShardPool says so.
                    format: int32
                    maximum: 100
                    minimum: 1
                    type: integer
                  writeQPS:
                    description: WriteQPS is how much of qps may be requests that
                      change something. By default all of it may.
                    type: number
                    x-kubernetes-validations:
                    - message: must be from 0.01 to 1000000
                      rule: self >= 0.01 && self <= 1000000.0
                type: object
              resyncPeriod:
                description: |-
                  ResyncPeriod is how often each object is checked for drift, such as 90m. It
                  defaults to the operator's --resync-period.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at least 1s, such as 5m or 1h30m
                  rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$')
                    && duration(self) >= duration('1s')
              resyncPeriods:
                description: ResyncPeriods gives parts of that check periods of their
                  own.
                properties:
                  access:
                    description: Access is for the teams and collaborators of repositories,
                      and for teams.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of at least 1s, such as 5m or 1h30m
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$')
                        && duration(self) >= duration('1s')
                  attached:
                    description: Attached is for webhooks, keys, tokens, applications,
                      Actions secrets and variables, push mirrors, runners, labels,
                      files and exclusive kinds.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of at least 1s, such as 5m or 1h30m
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$')
                        && duration(self) >= duration('1s')
                  protections:
                    description: Protections is for branch and tag protections.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of at least 1s, such as 5m or 1h30m
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$')
                        && duration(self) >= duration('1s')
                  settings:
                    description: Settings is for the settings and topics of repositories,
                      and for users and organizations.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of at least 1s, such as 5m or 1h30m
                      rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$')
                        && duration(self) >= duration('1s')
                type: object
              sshKnownHosts:
                description: |-
                  SSHKnownHosts are the server's host keys, as lines of a known_hosts file. The Secrets of generated
                  deploy keys and users' keys get them under the key known_hosts.
                maxLength: 16384
                type: string
                x-kubernetes-validations:
                - message: 'must be lines as ssh-keyscan prints them: a host, a key
                    type and a key'
                  rule: self.matches('^(\\s*(#[^\\n]*|(@\\S+[ \\t]+)?\\S+[ \\t]+(ssh|ecdsa|sk)-\\S+[
                    \\t]+[A-Za-z0-9+/=]+([ \\t\\r][^\\n]*)?)(\\n|$))*\\s*$')
              tenancy:
                default: Restricted
                description: |-
                  Tenancy Restricted, the default, allows a namespace only what a ForgejoNamespacePolicy
                  allows. Open allows whatever no policy denies.
                enum:
                - Restricted
                - Open
                type: string
              tls:
                description: TLS says how to verify the server.
                properties:
                  caSecretRef:
                    description: CASecretRef names PEM certificates to trust in place
                      of the system's. The key defaults to "ca.crt".
                    properties:
                      key:
                        description: Key is the value's key in the Secret.
                        maxLength: 253
                        type: string
                      name:
                        description: Name is the Secret's.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: Namespace is the Secret's.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                  insecureSkipVerify:
                    description: InsecureSkipVerify accepts any certificate, and so
                      shows the token to whoever intercepts the connection.
                    type: boolean
                type: object
                x-kubernetes-validations:
                - message: insecureSkipVerify would ignore caSecretRef; set only one
                  rule: '!(has(self.caSecretRef) && has(self.insecureSkipVerify) &&
                    self.insecureSkipVerify)'
              tokenSecretRef:
                description: TokenSecretRef names an access token, as a rule a site
                  admin's. The key defaults to "token".
                properties:
                  key:
                    description: Key is the value's key in the Secret.
                    maxLength: 253
                    type: string
                  name:
                    description: Name is the Secret's.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: Namespace is the Secret's.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                - namespace
                type: object
              url:
                description: |-
                  URL is the server's address, such as https://git.example.com. A trailing / or
                  /api/v1 is ignored. Redirects are never followed.
                maxLength: 2048
                type: string
                x-kubernetes-validations:
                - message: must be an http or https address such as https://git.example.com,
                    with no credentials, query or fragment
                  rule: self.matches('^(?i)https?://[^/@?#\\s]+(/[^?#\\s]*)?$')
            required:
            - tokenSecretRef
            - url
            type: object
          status:
            default:
              observedGeneration: -1
            description: ForgejoInstanceStatus is what the server said when it last
              answered.
            properties:
              account:
                description: Account is the user whose token the operator has.
                maxLength: 256
                type: string
              admin:
                description: Admin says whether the token has a site admin's rights.
                  A limited token of a site admin may lack them.
                type: boolean
              conditions:
                description: Conditions are Ready and, while they are true, Reconciling
                  or Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              flavour:
                description: Flavour is Forgejo or Gitea.
                maxLength: 32
                type: string
              observedAnnotations:
                additionalProperties:
                  description: AnnotationValue is the value of an annotation, shortened
                    if it is long.
                  maxLength: 256
                  type: string
                description: |-
                  ObservedAnnotations are the forgefleet.io annotations that were last acted on,
                  without that prefix. A long value is shortened.
                maxProperties: 16
                type: object
              observedGeneration:
                description: ObservedGeneration is the generation that was last attempted.
                format: int64
                type: integer
              version:
                description: Version is the server's own.
                maxLength: 256
                type: string
              waitingFor:
                description: WaitingFor names the resource that has to change before
                  this one can go on.
                maxLength: 400
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
