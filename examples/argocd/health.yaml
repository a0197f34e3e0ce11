# Argo CD health checks for forgefleet's kinds. This is a patch, not a whole ConfigMap:
#   kubectl -n argocd patch configmap argocd-cm --type merge --patch-file health.yaml
#
# Each kind has its own key, because a key cannot contain a wildcard. Wildcards work only
# inside the one key resource.customizations, where a patch would replace your own entries.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
data:
  resource.customizations.health.forgefleet.io_ForgejoAccessToken: &check |
    local status = obj.status or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, stalled = conditions.Ready, conditions.Stalled

    -- What the status says of an earlier spec, good or bad, no longer counts.
    local generation = obj.metadata.generation
    if ready == nil or status.observedGeneration ~= generation or ready.observedGeneration ~= generation then
      return {status = "Progressing", message = "waiting for forgefleet to observe the current spec"}
    end

    local health = "Progressing"
    if ready.status == "True" then
      health = "Healthy"
    elseif ready.reason == "Paused" then
      health = "Suspended"
    elseif stalled ~= nil and stalled.status == "True" then
      health = "Degraded"
    end
    return {status = health, message = ready.message or ""}
  resource.customizations.health.forgefleet.io_ForgejoActionsSecret: *check
  resource.customizations.health.forgefleet.io_ForgejoActionsVariable: *check
  resource.customizations.health.forgefleet.io_ForgejoDeployKey: *check
  resource.customizations.health.forgefleet.io_ForgejoGPGKey: *check
  resource.customizations.health.forgefleet.io_ForgejoInstance: *check
  resource.customizations.health.forgefleet.io_ForgejoNamespacePolicy: *check
  resource.customizations.health.forgefleet.io_ForgejoNamespaceReport: *check
  resource.customizations.health.forgefleet.io_ForgejoOAuth2Application: *check
  resource.customizations.health.forgefleet.io_ForgejoOrganization: *check
  resource.customizations.health.forgefleet.io_ForgejoPushMirror: *check
  resource.customizations.health.forgefleet.io_ForgejoRepository: *check
  resource.customizations.health.forgefleet.io_ForgejoRepositoryStandard: *check
  resource.customizations.health.forgefleet.io_ForgejoRunner: *check
  resource.customizations.health.forgefleet.io_ForgejoTeam: *check
  resource.customizations.health.forgefleet.io_ForgejoUserKey: *check
  resource.customizations.health.forgefleet.io_ForgejoUser: *check
  resource.customizations.health.forgefleet.io_ForgejoWebhook: *check
  resource.customizations.health.forgefleet.io_ShardPool: *check
