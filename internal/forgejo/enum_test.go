package forgejo_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/crds"
	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/remote"
)

// A sentEnum is an enum of the CRDs whose values go to the server.
type sentEnum struct {
	// fields matches paths such as Team.permission.
	fields string
	// property is where an API description lists the values. It is empty if none does.
	property string
	// only has the values that some servers lack.
	only map[string]forgejo.Capability
	// unlisted are values that a server's source takes although its description may leave them out,
	// and unoffered those that a description lists and that no resource can have.
	unlisted, unoffered string
}

// settingsOf matches the places that have a repository's settings.
const settingsOf = `Repository(Standard\.(required|defaults))?\.`

var sentEnums = []sentEnum{
	{
		fields: `Webhook\.type`, property: "CreateHookOption.type", unlisted: "matrix sourcehut_builds",
		only: map[string]forgejo.Capability{"forgejo": forgejo.ForgejoHookTypes, "sourcehut_builds": forgejo.ForgejoHookTypes},
	},
	{
		fields: `Repository\.migrate\.service`, property: "MigrateRepoOptions.service", unlisted: "forgejo pagure",
		only: map[string]forgejo.Capability{"forgejo": forgejo.ForgejoServices, "pagure": forgejo.ForgejoServices, "codecommit": forgejo.GiteaServices},
	},
	// rebase-update-only is how a branch is updated, and merges nothing.
	{fields: settingsOf + `defaultMergeStyle`, property: "EditRepoOption.default_merge_style", unlisted: "manually-merged", unoffered: "rebase-update-only"},
	{fields: `Repository\.init\.trustModel`, property: "CreateRepoOption.trust_model"},
	{fields: `Repository\.init\.objectFormat\w*`, property: "CreateRepoOption.object_format_name"},
	{fields: `Repository\.collaborators\.permission`, property: "AddCollaboratorOption.permission"},
	{fields: `Team\.permission`, property: "CreateTeamOption.permission"},
	{fields: `Team\.units\.\w+`, property: "Team.permission", unoffered: "admin owner"},
	// No description lists the values for a user, which are an organization's.
	{fields: `(Organization|User)\.visibility`, property: "CreateOrgOption.visibility"},
	// Descriptions give these in running text.
	{fields: settingsOf + `(defaultUpdateStyle|externalTracker\.style)`},
	// TestKindsWebhookEvents tries events on the server.
	{fields: `Webhook\.(events|contentType)`},
}

// ownEnums matches those that only the operator reads.
var ownEnums = regexp.MustCompile(`^(NamespacePolicy\..*|Instance\..*|User\.type|RepositoryStandard\.(mode|match\..*|undeclared\.policy)|` + settingsOf + `(fileDelivery|files\.policy)|\w+\.(\w+Policy|exclusive|secretTargets\.type))$`)

// specEnums returns the values of every enum in a spec, by its path.
func specEnums() map[string][]string {
	enums := map[string][]string{}
	var walk func(string, apiextensionsv1.JSONSchemaProps)
	walk = func(path string, schema apiextensionsv1.JSONSchemaProps) {
		for _, value := range schema.Enum {
			enums[path] = append(enums[path], strings.Trim(string(value.Raw), `"`))
		}
		for name, property := range schema.Properties {
			walk(path+"."+name, property)
		}
		if schema.Items != nil {
			walk(path, *schema.Items.Schema)
		}
	}
	for _, crd := range crds.Definitions() {
		walk(strings.TrimPrefix(crd.Spec.Names.Kind, "Forgejo"), crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])
	}
	return enums
}

type description struct {
	Definitions map[string]struct {
		Properties map[string]struct {
			Enum        []any
			Description string
			Example     json.RawMessage
		}
	}
}

var quotedWord, unitName = regexp.MustCompile(`"([\w-]+)"`), regexp.MustCompile(`repo\.\w+`)

// values returns a property's enum, or else the words that its description quotes.
func (d description) values(path string) (values []string) {
	definition, name, _ := strings.Cut(path, ".")
	property := d.Definitions[definition].Properties[name]
	for _, value := range property.Enum {
		values = append(values, value.(string))
	}
	if len(values) == 0 {
		for _, match := range quotedWord.FindAllStringSubmatch(property.Description, -1) {
			values = append(values, match[1])
		}
	}
	return values
}

func checkEnums(t *testing.T, document []byte, server forgejo.Version) {
	var d description
	check(t, json.Unmarshal(document, &d))
	for path, offered := range specEnums() {
		i := slices.IndexFunc(sentEnums, func(e sentEnum) bool { return regexp.MustCompile("^" + e.fields + "$").MatchString(path) })
		if i < 0 && !ownEnums.MatchString(path) {
			t.Errorf("add the enum %s to sentEnums, or to ownEnums if it does not go to the server", path)
		} else if i >= 0 && sentEnums[i].property != "" {
			sentEnums[i].check(t, path, offered, d.values(sentEnums[i].property), server)
		}
	}

	// Units are named only in examples, and Gitea's lack the packages.
	var examples []byte
	for _, property := range d.Definitions["CreateTeamOption"].Properties {
		examples = append(examples, property.Example...)
	}
	units := slices.Collect(maps.Keys(remote.UnitLevels(&v1alpha1.TeamUnits{})))
	sentEnum{unlisted: "repo.packages"}.check(t, "Team.units", units, unitName.FindAllString(string(examples), -1), server)
}

func (e sentEnum) check(t *testing.T, path string, offered, listed []string, server forgejo.Version) {
	for _, value := range offered {
		needs, optional := e.only[value]
		switch has, isListed := !optional || server.Has(needs), slices.Contains(listed, value); {
		case isListed && !has:
			t.Errorf("%s: %s lists %s, but the table says only %s", path, server, value, needs)
		case has && !isListed && !slices.Contains(strings.Fields(e.unlisted), value):
			t.Errorf("%s: %s does not list %s", path, server, value)
		}
	}
	for _, value := range listed {
		if !slices.Contains(offered, value) && !slices.Contains(strings.Fields(e.unoffered), value) {
			t.Errorf("%s: the schema refuses %s, which %s lists", path, value, server)
		}
	}
}

func TestNamedSwagger(t *testing.T) {
	files := strings.Fields(os.Getenv("FORGEJO_SWAGGER"))
	if len(files) == 0 {
		t.Skip("set FORGEJO_SWAGGER to the absolute paths of swagger files to check the client against them")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			document, err := os.ReadFile(file)
			check(t, err)
			checkEnums(t, document, forgejo.CheckSwagger(t, document))
		})
	}
}
