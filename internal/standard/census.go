package standard

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/forgefleet/forgefleet/api/v1alpha1"
	"github.com/forgefleet/forgefleet/internal/remote"
	"github.com/forgefleet/forgefleet/internal/resource"
)

// A Census judges the repositories that resources stand for. Each repository counts once, however many resources have it.
type Census struct {
	Standards Set
	// ServerOf returns an instance's normalized URL, or "". LabelsOf returns a namespace's labels.
	ServerOf func(instance string) string
	LabelsOf func(namespace string) map[string]string
	Now      time.Time

	byID map[repositoryID]*counted
}

type repositoryID struct {
	server string
	id     int64
}

// A Finding is a verdict on a repository.
type Finding struct {
	Verdict
	// Repository is the full name. Resource has no name if there is none yet.
	Repository string
	Resource   types.NamespacedName
	Undeclared bool
}

// counted has what each sort of resource says of one repository.
type counted struct {
	byOwner, byOthers []Finding
	// ownedAs is the owner's identity of the repository. It has no id if there is no owner.
	ownedAs v1alpha1.RemoteIdentity
	// generated has only their metadata.
	generated []*v1alpha1.ForgejoRepository
}

func (c *Census) keyOf(instance string, id int64) repositoryID {
	return repositoryID{cmp.Or(c.ServerOf(instance), instance), id}
}

func (c *Census) entry(key repositoryID) *counted {
	if c.byID == nil {
		c.byID = map[repositoryID]*counted{}
	}
	c.byID[key] = cmp.Or(c.byID[key], &counted{})
	return c.byID[key]
}

// Bind goes by the name that the resource's repository has, or else by the one that the spec alone tells.
func (c *Census) Bind(repo *v1alpha1.ForgejoRepository) Binding {
	var wanted string
	if owner := cmp.Or(repo.Spec.OrganizationRef, repo.Spec.UserRef); repo.Status.RemoteName == "" && owner != nil {
		wanted = cmp.Or(string(owner.RemoteName), owner.Name) + "/" + resource.WantedName(repo.Spec.Name, repo, "")
	}
	return c.Standards.On(repo.Spec.InstanceRef.Name, c.ServerOf).Bind(SubjectOf(repo, wanted, c.LabelsOf(repo.Namespace)), c.Now)
}

// Add counts a resource.
func (c *Census) Add(repo *v1alpha1.ForgejoRepository) {
	m := resource.Managed{Object: repo, Spec: &repo.Spec.ManagedSpec, Status: &repo.Status.ManagedStatus}
	generated, id, name := IsGenerated(repo), repo.Status.ID, repo.Status.RemoteName
	if generated {
		id, name = GeneratedFor(repo).ID, GeneratedFor(repo).FullName
	}
	// A repository that is gone is its resource's to report.
	gone := slices.Contains([]string{v1alpha1.ReasonRemoteDeleted, v1alpha1.ReasonIdentityMismatch}, m.Conditions().Ready().Reason)
	if id == 0 || gone || m.Copied() || m.Conditions().Finalized() {
		return
	}
	at := c.entry(c.keyOf(repo.Spec.InstanceRef.Name, id))

	var findings []Finding
	for _, verdict := range c.Bind(repo).Verdicts(repo) {
		findings = append(findings, Finding{verdict, name, client.ObjectKeyFromObject(repo), generated})
	}
	switch {
	case generated:
		at.generated = append(at.generated, &v1alpha1.ForgejoRepository{ObjectMeta: metav1.ObjectMeta{
			Namespace: repo.Namespace, Name: repo.Name, UID: repo.UID, ResourceVersion: repo.ResourceVersion, DeletionTimestamp: repo.DeletionTimestamp,
		}})
		at.byOthers = append(findings, at.byOthers...)
	case m.Owns():
		at.byOwner, at.ownedAs = findings, v1alpha1.RemoteIdentity{ID: id, CreatedAt: repo.Status.CreatedAt}
	default:
		at.byOthers = append(at.byOthers, findings...)
	}
}

// Has reports whether a resource owns the repository, or has been generated for it.
func (c *Census) Has(instance string, id int64, createdAt time.Time) bool {
	at := c.byID[c.keyOf(instance, id)]
	return at != nil && (len(at.generated) > 0 || remote.Same(at.ownedAs, id, createdAt))
}

// AddUndeclared counts a repository that no resource owns, and that has no generated one. Its verdicts come before those of resources that observe it.
func (c *Census) AddUndeclared(instance string, repo Repository, verdicts []Verdict) {
	at := c.entry(c.keyOf(instance, repo.ID))
	for _, verdict := range verdicts {
		at.byOthers = slices.Insert(at.byOthers, 0, Finding{Verdict: verdict, Repository: repo.FullName, Undeclared: true})
	}
}

// Findings returns one for each standard and repository, in no order.
func (c *Census) Findings() iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		for _, at := range c.byID {
			findings := at.byOthers
			if at.ownedAs.ID != 0 {
				findings = at.byOwner
			}
			for i, finding := range findings {
				isFirst := !slices.ContainsFunc(findings[:i], func(other Finding) bool { return other.Standard == finding.Standard })
				if isFirst && !yield(finding) {
					return
				}
			}
		}
	}
}

// Superfluous returns the metadata of the generated resources whose repositories another resource owns.
func (c *Census) Superfluous() (all []*v1alpha1.ForgejoRepository) {
	for _, at := range c.byID {
		for _, repo := range at.generated {
			if at.ownedAs.ID != 0 && repo.DeletionTimestamp == nil {
				all = append(all, repo)
			}
		}
	}
	return all
}

// IDs returns those of the repositories on an instance's server, in order.
func (c *Census) IDs(instance string) (ids []int64) {
	for key := range c.byID {
		if key == c.keyOf(instance, key.id) {
			ids = append(ids, key.id)
		}
	}
	slices.Sort(ids)
	return ids
}

// Problems says what is wrong with a violating repository.
func (v Verdict) Problems() (all []string) {
	if v.Unchecked != "" {
		return []string{"not checked, because " + v.Unchecked}
	}
	for _, violation := range v.Violations {
		all = append(all, Describe(violation))
	}
	return all
}

// A Tally is what the findings of one standard add up to.
type Tally struct {
	Compliant, Violating, Pending, Excepted int32
	// Examples are in order, and Contest is the first of those with another standard.
	Examples []string
	Contest  string
}

const maxExamples = 5

// Tally adds the findings up, by standard.
func (c *Census) Tally() map[string]Tally {
	all := map[string]Tally{}
	for f := range c.Findings() {
		t := all[f.Standard.Name]
		switch f.State {
		case Compliant:
			t.Compliant++
		case Pending:
			t.Pending++
		case Excepted:
			t.Excepted++
		case Violating:
			t.addViolating(f)
		}
		all[f.Standard.Name] = t
	}
	return all
}

func (t *Tally) addViolating(f Finding) {
	t.Violating++
	t.Examples = append(t.Examples, fmt.Sprintf("%s: %.300s", f.Repository, strings.Join(f.Problems(), ", ")))
	slices.Sort(t.Examples)
	t.Examples = t.Examples[:min(len(t.Examples), maxExamples)]
	for _, v := range f.Violations {
		if contest := fmt.Sprintf("ForgejoRepositoryStandard %s asks for another %.300s in %s", v.ContestedBy, v.Field, f.Repository); v.ContestedBy != "" {
			t.Contest = min(cmp.Or(t.Contest, contest), contest)
		}
	}
}
