package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/forgefleet/forgefleet/internal/forgejo"
	"github.com/forgefleet/forgefleet/internal/importer"
	"github.com/forgefleet/forgefleet/internal/version"
)

type importCommand struct {
	server      server
	cluster     cluster
	onlyNew     bool
	opts        importer.Options
	destination importer.Destination
	mappings    []string
	output      format
}

func newImport() *cobra.Command {
	var c importCommand
	cmd := &cobra.Command{
		Use:   "import --url URL",
		Short: "Write manifests for what a server already has",
		Long: `Read a server, with the token in ` + tokenVariable + `, and write manifests for all that has a kind
and can be read. They are set to adopt and to orphan, so applying them changes nothing on the
server, and neither does deleting those resources.

Webhooks' addresses and headers go into files of their own, which end in ` + importer.SecretSuffix + `.
What cannot be imported is listed: on standard output with --dir, and otherwise on standard error.`,
		Example: `  export FORGEJO_TOKEN=…
  forgefleet import --url https://git.example.com --dir forgejo
  forgefleet import --url https://git.example.com --owner acme -n team-a --observe >acme.yaml
  forgefleet import --url https://git.example.com --dir forgejo --namespace-per-organization --create-namespaces --policy
  forgefleet import --url https://git.example.com --dir forgejo --strict --members --file .forgejo/CODEOWNERS
  forgefleet import --url https://git.example.com --dir new --only-new`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	flags := cmd.Flags()
	c.addReadingFlags(cmd)
	flags.StringVarP(&c.destination.Dir, "dir", "d", "", "a new or empty folder for the manifests (default: standard output)")
	flags.StringVar(&c.destination.SecretsDir, "secrets-dir", "", "a new or empty folder for the webhooks' Secrets (default: --dir; with neither, webhooks are left out)")
	flags.StringVarP(&c.opts.Namespace, "namespace", "n", "default", "namespace for the users, and for the organizations that have none of their own")
	flags.StringSliceVar(&c.mappings, "map-namespace", nil, "ORGANIZATION=NAMESPACE; may be repeated")
	flags.BoolVar(&c.opts.NamespacePerOrganization, "namespace-per-organization", false, "give every other organization a namespace of its own, imported-NAME-HASH")
	flags.BoolVar(&c.opts.PlainNamespaces, "plain-namespaces", false, "call those just NAME, even if that namespace exists; whoever named an organization has then chosen it")
	flags.BoolVar(&c.opts.CreateNamespaces, "create-namespaces", false, "also write the namespaces; deleting those manifests deletes everything else in them too")
	flags.BoolVar(&c.opts.Policy, "policy", false, "also write the ForgejoNamespacePolicies that allow each namespace just these resources")
	flags.BoolVar(&c.opts.Members, "members", false, "include teams' members and organizations' owners; leave them out if a login source keeps them")
	flags.BoolVar(&c.opts.Observe, "observe", false, "write resources that only report differences")
	flags.BoolVar(&c.opts.Strict, "strict", false, "also write empty lists and default values, and make exclusive each kind that is imported in full")
	flags.StringArrayVar(&c.opts.Files, "file", nil, "also import the file at this path, from each repository that has it; may be repeated")
	flags.BoolVar(&c.onlyNew, "only-new", false, "write only what no resource in the cluster manages or observes")
	c.output.addFlag(cmd)
	_, _ = cmd.MarkFlagDirname("dir"), cmd.MarkFlagDirname("secrets-dir") // The flags are there.
	return cmd
}

// addReadingFlags adds those that unmanaged has too.
func (c *importCommand) addReadingFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	c.server.addFlags(cmd, "the server's address (required)")
	flags.StringArrayVar(&c.opts.Owners, "owner", nil, "read only this user or organization; may be repeated")
	flags.StringVar(&c.opts.Instance, "instance", "default", "name of the ForgejoInstance that the resources use")
	flags.StringVar(&c.opts.OperatorAccount, "operator-account", "", "the user whose token that instance has (default: the one whose token this has)")
	c.cluster.addFlags(cmd)
}

// maxFiles is the schema's bound on a repository's files.
const maxFiles = 32

func (c *importCommand) check() (token string, err error) {
	if token, err = c.server.check(); err != nil {
		return "", err
	}
	switch {
	case c.server.url == "":
		return "", errors.New("name the server with --url")
	case token == "":
		return "", errors.New("put an access token into " + tokenVariable + "; a site admin's with the read scopes for admin, user, organization and repository sees everything")
	case slices.Contains(c.opts.Owners, ""):
		return "", errors.New("--owner is empty; name a user or an organization, or leave it out to import the whole server")
	case c.onlyNew && c.opts.Policy:
		return "", errors.New("--policy with --only-new would replace the policies of an earlier import by ones that cover only what is new; extend those by hand")
	case len(c.opts.Files) > maxFiles:
		return "", fmt.Errorf("a repository can have at most %d files; give --file fewer times", maxFiles)
	case slices.ContainsFunc(c.opts.Files, func(path string) bool { return !fs.ValidPath(path) || path == "." }):
		return "", errors.New("--file takes a path from the top of a repository, such as .forgejo/CODEOWNERS, with no slash at either end")
	case c.opts.PlainNamespaces && !c.opts.NamespacePerOrganization:
		return "", errors.New("--plain-namespaces goes with --namespace-per-organization")
	case len(validation.IsDNS1123Label(c.opts.Namespace)) > 0:
		return "", fmt.Errorf("--namespace %q is not the name of a namespace", c.opts.Namespace)
	case len(validation.IsDNS1123Subdomain(c.opts.Instance)) > 0:
		return "", fmt.Errorf("--instance %q is not the name of a resource", c.opts.Instance)
	}
	c.opts.Namespaces, c.opts.Files = map[string]string{}, slices.Compact(slices.Sorted(slices.Values(c.opts.Files)))
	for _, mapping := range c.mappings {
		organization, namespace, _ := strings.Cut(mapping, "=")
		if organization == "" || len(validation.IsDNS1123Label(namespace)) > 0 {
			return "", fmt.Errorf("--map-namespace %q must be an organization, '=' and the name of a namespace, such as Acme=team-a", mapping)
		}
		c.opts.Namespaces[strings.ToLower(organization)] = namespace
	}
	return token, c.destination.Check()
}

// An importReport's JSON form is public: add to it, and change nothing.
type importReport struct {
	// Resources are counted by kind.
	Resources   map[string]int      `json:"resources"`
	Namespaces  []string            `json:"namespaces"`
	Files       []string            `json:"files"`
	SecretFiles []string            `json:"secretFiles"`
	Omissions   []importer.Omission `json:"omissions"`
	// ActAsAdmins are the names that a policy must have on that list.
	ActAsAdmins []string `json:"actAsAdmins"`
}

func (c *importCommand) readCluster(ctx context.Context) error {
	kube, err := c.cluster.connect()
	if err != nil {
		return err
	}
	c.opts.Existing, err = importer.ReadExisting(ctx, kube, c.opts.Instance)
	switch {
	case err == nil || errors.Is(err, importer.ErrNoInstance):
		return err
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; it takes the right to list all resources, since any of them may manage an object", err)
	default:
		return kube.failed("listing the resources", err)
	}
}

func (c *importCommand) read(cmd *cobra.Command) (*importer.Result, error) {
	token, err := c.check()
	if err == nil && c.onlyNew {
		err = c.readCluster(cmd.Context())
	}
	if err != nil {
		return nil, err
	}
	transport, err := c.server.transport()
	if err != nil {
		return nil, err
	}
	progress := newProgress(cmd.ErrOrStderr())
	c.opts.Progress = progress.step
	result, err := importer.Import(cmd.Context(), &forgejo.Client{
		URL: c.server.url, Transport: forgejo.ReadOnly{Base: transport, Limiter: rate.NewLimiter(rate.Limit(c.server.qps), 1)},
		Token:     func(context.Context, string) (string, error) { return token, nil },
		UserAgent: func() string { return "forgefleet/" + version.String() + " (import)" },
	}, c.opts)
	if progress.end(); err != nil {
		return nil, explainImport(err)
	}
	return result, nil
}

func (c *importCommand) run(cmd *cobra.Command) error {
	c.opts.Webhooks = c.destination != importer.Destination{}
	result, err := c.read(cmd)
	if err != nil {
		return err
	}
	r, out := importReport{
		Resources: map[string]int{}, Namespaces: append([]string{}, result.Namespaces...), Files: []string{}, SecretFiles: []string{},
		Omissions: append([]importer.Omission{}, result.Omissions...), ActAsAdmins: append([]string{}, result.Admins...),
	}, cmd.OutOrStdout()
	for _, file := range result.Files {
		path, err := c.destination.Write(file, out)
		switch {
		case err != nil:
			return err
		case file.Secret:
			r.SecretFiles = append(r.SecretFiles, path)
		case path != "":
			r.Files = append(r.Files, path)
		}
		for _, obj := range file.Objects {
			r.Resources[obj.GetObjectKind().GroupVersionKind().Kind]++
		}
	}
	if c.destination.Dir == "" {
		out = cmd.ErrOrStderr()
	}
	return write(out, c.output, r, c.print)
}

func explainImport(err error) error {
	failure, ok := errors.AsType[*forgejo.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	wayOut := "check that --url is the server's final base address, and that it is up"
	switch {
	case errors.Is(err, context.Canceled):
		return errors.New("interrupted; nothing was written")
	case !ok:
		return err
	case forgejo.IsTooLarge(err):
		wayOut = "import a part at a time with --owner, or check what answers at --url if the server is not that large"
	case untrusted:
		wayOut = "name its certificate authority with --ca-file"
	case failure.Status == http.StatusUnauthorized:
		wayOut = "put a valid token into " + tokenVariable
	case failure.Status == http.StatusForbidden:
		wayOut = "the token needs the read scopes for admin, user, organization and repository"
	case failure.Status == http.StatusTooManyRequests:
		wayOut = "lower --qps"
	}
	return fmt.Errorf("%w; %s; nothing was written", err, wayOut)
}

func countByKind(numbers map[string]int) string {
	var counts []string
	for _, kind := range slices.Sorted(maps.Keys(numbers)) {
		counts = append(counts, count(numbers[kind], kind))
	}
	return cmp.Or(strings.Join(counts, ", "), "nothing")
}

func describeOmitted(o importer.Omission) string {
	return strings.TrimSuffix(o.Object+", "+o.Field, ", ")
}

func (c *importCommand) print(out *lines, r importReport) {
	out.addf("Wrote %s.", countByKind(r.Resources))
	if !c.opts.CreateNamespaces && slices.ContainsFunc(r.Namespaces, func(name string) bool { return name != "default" }) {
		out.addf("Create the namespaces first, unless they exist: %s.", strings.Join(r.Namespaces, ", "))
	}
	if c.opts.PlainNamespaces {
		out.addf("Before you apply this, check that each of these namespaces is meant for what it gets: %s.", strings.Join(r.Namespaces, ", "))
	} else if c.opts.NamespacePerOrganization {
		out.addf("An organization's namespace is imported-NAME-HASH, so that its name cannot select one that exists; --map-namespace and --plain-namespaces choose others.")
	}
	if len(r.SecretFiles) > 0 {
		out.addf("The Secrets are in %s named *%s, which only you can read and which Git is told to ignore.", count(len(r.SecretFiles), "file"), importer.SecretSuffix)
	}
	if admins := strings.Join(r.ActAsAdmins, ", "); admins != "" && c.opts.Policy {
		out.addf("The policies have actAsAdmins: [%s], because repositories of these site admins are imported.", admins)
	} else if admins != "" {
		out.addf("Site admins' repositories are refused, under tenancy Open too, until a policy has actAsAdmins: [%s]; --policy writes one.", admins)
	}
	if len(r.Omissions) > 0 {
		out.addBlank()
		leftOut := map[string]int{}
		for _, o := range r.Omissions {
			leftOut[cmp.Or(o.Kind, "other item")]++
		}
		out.addf("Left out, and so unmanaged (%s):", countByKind(leftOut))
	}
	for _, o := range r.Omissions {
		out.addf("  %s: %s", describeOmitted(o), o.Reason)
	}
	out.addBlank()
	out.addf("The server does not show passwords, client secrets, webhooks' signing secrets, mirrors' credentials, or the settings that")
	out.addf("it only takes. Users' own Actions secrets and the default webhooks are not listed, and files only if --file names them.")
	out.addf("All of these stay as they are.")
}
