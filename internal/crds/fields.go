package crds

import (
	"encoding/json"
	"strconv"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
)

// The fields by which the API server can select resources. A kind's definition lists those that the kind has.
const (
	FieldID             = "status.id"
	FieldInstance       = "spec.instanceRef.name"
	FieldIntentKey      = "status.intent.key"
	FieldBrakeHeld      = "status.brake.held"
	FieldMigrationState = "status.migration.state"
	FieldWaitingFor     = "status.waitingFor"
	FieldOwnUID         = "status.resource.uid"
	FieldParentKind     = "status.parent.kind"
	FieldParentID       = "status.parent.id"
)

// The selectable fields that name a Secret which the resource reads.
//
//nolint:gosec // They are the names of fields.
const (
	FieldValueSecret       = "spec.valueSecretRef.name"
	FieldURLSecret         = "spec.urlSecretRef.name"
	FieldSigningSecret     = "spec.secretRef.name"
	FieldHeaderSecret      = "spec.authorizationHeaderSecretRef.name"
	FieldCredentialsSecret = "spec.credentialsSecretRef.name"
	FieldPasswordSecret    = "spec.passwordSecretRef.name"
	FieldMigrationSecret   = "spec.migrate.credentialsSecretRef.name"
)

// SecretFields are all of those.
var SecretFields = []string{FieldValueSecret, FieldURLSecret, FieldSigningSecret, FieldHeaderSecret, FieldCredentialsSecret, FieldPasswordSecret, FieldMigrationSecret}

// IsSelectable reports whether resources of some kind can be selected by the field.
func IsSelectable(field string) bool { return new(selectable).values().Has(field) }

// selectable has the parts of any resource's JSON that can be selected by.
type selectable struct {
	Spec struct {
		InstanceRef, ValueSecretRef, URLSecretRef, SecretRef, AuthorizationHeaderSecretRef, CredentialsSecretRef, PasswordSecretRef named
		Migrate                                                                                                                     struct{ CredentialsSecretRef named }
	}
	Status struct {
		ID         *int64
		WaitingFor string
		Resource   struct{ UID string }
		Parent     struct {
			Kind string
			ID   *int64
		}
		Intent    v1alpha1.Intent
		Brake     struct{ Held *bool }
		Migration v1alpha1.MigrationStatus
	}
}

type named struct{ Name string }

func (s *selectable) values() fields.Set {
	spec, status := &s.Spec, &s.Status
	set := fields.Set{
		FieldInstance: spec.InstanceRef.Name, FieldValueSecret: spec.ValueSecretRef.Name, FieldURLSecret: spec.URLSecretRef.Name,
		FieldSigningSecret: spec.SecretRef.Name, FieldHeaderSecret: spec.AuthorizationHeaderSecretRef.Name,
		FieldCredentialsSecret: spec.CredentialsSecretRef.Name, FieldMigrationSecret: spec.Migrate.CredentialsSecretRef.Name,
		FieldID: "", FieldBrakeHeld: "", FieldWaitingFor: status.WaitingFor, FieldIntentKey: status.Intent.Key, FieldMigrationState: string(status.Migration.State),
		FieldOwnUID: status.Resource.UID, FieldParentKind: status.Parent.Kind, FieldParentID: "", FieldPasswordSecret: spec.PasswordSecretRef.Name,
	}
	if id := status.Parent.ID; id != nil {
		set[FieldParentID] = strconv.FormatInt(*id, 10)
	}
	if status.ID != nil {
		set[FieldID] = strconv.FormatInt(*status.ID, 10)
	}
	if held := status.Brake.Held; held != nil {
		set[FieldBrakeHeld] = strconv.FormatBool(*held)
	}
	return set
}

// SelectableFields returns the value of every selectable field, as the API server compares it with a
// selector. The value is empty if the resource does not have the field.
func SelectableFields(resource runtime.Object) fields.Set {
	var has selectable
	// The API server reads the JSON too, in which an omitted field differs from a zero.
	data, _ := json.Marshal(resource) // It is plain data.
	_ = json.Unmarshal(data, &has)
	return has.values()
}
