package fuse

import (
	"slices"

	"github.com/roguard/roguard/policy"
)

// Unstage moves into the tree the temporaries that were staged for want of a rule which has now been added.
// Otherwise they, and all that is made in them, would end as leftovers though their names are allowed.
func (s *Server) Unstage() {
	added := s.authority.Added()
	for _, fs := range s.roots {
		// A folder comes before what is in it.
		for _, staged := range fs.stage.allNames() {
			// One that cannot be moved stays staged, and the log says why.
			_ = fs.newRequest(nil, staged.node).run(self, toRename, func(req *request) error {
				return fs.stage.unstage(req, added)
			})
		}
	}
}

func (s *stage) unstage(req *request, added []policy.Rule) error {
	var temporary stagedName
	var parent *node
	var isReady bool
	s.fs.nodes.with(func() {
		n := req.node
		temporary = stagedName{n.name, n, n.role}
		parent = n.parent
		isReady = !n.detached && n.role.isStaged() && n.role.isTemporary() && !parent.role.isStaged()
		if isReady {
			req.caller = n.role.usage.maker
		}
	})
	if !isReady {
		return nil
	}
	decision := req.forecast(accessToName(req.node.fileType), s.fs.nodes.locate(req.node).path)
	if !decision.Allowed || !slices.Contains(added, decision.Rule) {
		return nil
	}
	return s.enterTree(req, temporary, parent)
}
