package simulated

import (
	"cmp"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// units are the settings of the tracker, the wiki and updates. The zero value has the defaults.
type units struct {
	internalTracker         *forgejo.InternalTracker
	externalTracker         *forgejo.ExternalTracker
	externalWiki            *forgejo.ExternalWiki
	wikiBranch, updateStyle string
	globallyEditableWiki    bool
}

type shownUnits struct {
	InternalTracker      *forgejo.InternalTracker `json:"internal_tracker,omitempty"`
	ExternalTracker      *forgejo.ExternalTracker `json:"external_tracker,omitempty"`
	ExternalWiki         *forgejo.ExternalWiki    `json:"external_wiki,omitempty"`
	WikiBranch           string                   `json:"wiki_branch,omitempty"`
	GloballyEditableWiki *bool                    `json:"globally_editable_wiki,omitempty"`
	DefaultUpdateStyle   string                   `json:"default_update_style,omitempty"`
}

func (repo *repository) units() units {
	if repo.extra == nil {
		return units{}
	}
	return repo.extra.units
}

// editUnits comes after the plain settings have been changed from what they were before.
func (repo *repository) editUnits(in forgejo.RepositoryEdit, before settings) {
	u := repo.units()
	if in.HasIssues != nil {
		if u.externalTracker = in.ExternalTracker; in.InternalTracker != nil || !before.HasIssues || u.externalTracker != nil {
			u.internalTracker = in.InternalTracker
		}
	}
	if in.HasWiki != nil {
		u.externalWiki = in.ExternalWiki
	}
	set(&u.wikiBranch, in.WikiBranch)
	set(&u.globallyEditableWiki, in.GloballyEditableWiki)
	set(&u.updateStyle, in.DefaultUpdateStyle)
	if u != repo.units() {
		repo.details().units = u
	}
}

func (view *repositoryJSON) showUnits(repo *repository, server forgejo.Version) {
	u := repo.units()
	if repo.HasIssues && u.externalTracker == nil {
		view.InternalTracker = cmp.Or(u.internalTracker, &forgejo.DefaultTracker)
	} else if repo.HasIssues {
		view.ExternalTracker = u.externalTracker
	}
	if repo.HasWiki {
		view.ExternalWiki = u.externalWiki
	}
	if server.Has(forgejo.WikiSettings) {
		view.WikiBranch, view.GloballyEditableWiki = cmp.Or(u.wikiBranch, "main"), new(u.globallyEditableWiki && repo.HasWiki && u.externalWiki == nil)
	}
	if server.Has(forgejo.UpdateStyle) {
		view.DefaultUpdateStyle = cmp.Or(u.updateStyle, "merge")
	}
	if server.Has(forgejo.ManualMergeShown) {
		view.AllowManualMerge, view.AutodetectManualMerge = &view.merging.AllowManualMerge, &view.merging.AutodetectManualMerge
	}
}
