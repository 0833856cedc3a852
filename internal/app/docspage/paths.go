package docspage

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/model"
)

// elided stands for the folders of a path that lies outside the project.
const elided = "…/"

// pathHider keeps the folders of the machine off a page that will be shared.
type pathHider struct {
	root string
	// folders are those that xform has been given, longest first, each ending in a slash.
	folders []string
}

func newPathHider(project *model.Project) *pathHider {
	h := &pathHider{root: filepath.ToSlash(project.Root)}
	home, _ := os.UserHomeDir()
	for _, folder := range []string{project.Root, filepath.Dir(project.Target.Path), home} {
		h.learn(filepath.ToSlash(folder))
	}
	for _, n := range project.Nodes {
		if n.Source == nil {
			continue
		}
		for _, pattern := range n.Source.Files {
			folder, _ := doublestar.SplitPattern(pattern.Glob)
			h.learn(folder)
		}
		h.learn(path.Dir(n.Source.SFTP.KeyFile))
		h.learn(path.Dir(n.Source.SFTP.KnownHosts))
		if n.Source.Decrypt != nil {
			h.learn(path.Dir(n.Source.Decrypt.KeyFile))
		}
	}
	return h
}

// learn adds a folder to those that are hidden, if it is an absolute one.
func (h *pathHider) learn(folder string) {
	if path.IsAbs(folder) && folder != "/" && !slices.Contains(h.folders, folder+"/") {
		h.folders = append(h.folders, folder+"/")
		slices.SortFunc(h.folders, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	}
}

func (h *pathHider) file(name string) string {
	name = strings.TrimPrefix(name, h.root+"/")
	if path.IsAbs(name) || strings.Contains(name, "://") {
		return elided + path.Base(name)
	}
	return name
}

var (
	pathStart     = lazy.Regexp(`(?:^|[\s"'(=])/`)
	remoteFolders = lazy.Regexp(`(?:sftp|s3|https)://(?:[^\s/"']+/)+`)
	anyFolders    = lazy.Regexp(`(^|[\s"'(=])/(?:[^\s/"']+/)+`)
	// quotedData finds a sample row, a file's bad value, and a value that an engine cannot convert.
	quotedData = lazy.Regexp(`(?m)^[ \t]+\w+=.*|\bcolumn \w+: "(?:[^"\\\n]|\\.)*"|` +
		`(?:Could not (?:convert|parse) string|field format:|invalid input syntax for type [\w ]+:|Cannot cast) ` +
		`(?:"[^"\n]*"|'[^'\n]*')`)
)

// inMessage leaves the data that a message is known to quote as it is, and hides the folders in the rest.
func (h *pathHider) inMessage(text string) string {
	var shown strings.Builder
	done := 0
	for _, data := range quotedData().FindAllStringIndex(text, -1) {
		shown.WriteString(h.knownFolders(text[done:data[0]]) + text[data[0]:data[1]])
		done = data[1]
	}
	return shown.String() + h.knownFolders(text[done:])
}

// knownFolders hides no others, because any text may be data that looks like a path.
func (h *pathHider) knownFolders(text string) string {
	var hidden strings.Builder
	done := 0
	for _, match := range pathStart().FindAllStringIndex(text, -1) {
		start := match[1] - 1
		i := slices.IndexFunc(h.folders, func(folder string) bool { return strings.HasPrefix(text[start:], folder) })
		if i >= 0 && start >= done {
			hidden.WriteString(text[done:start] + elided)
			done = start + len(h.folders[i])
		}
	}
	return remoteFolders().ReplaceAllString(hidden.String()+text[done:], elided)
}

// inOwnError hides every folder, in an error of reading the warehouse, which quotes no data.
func (h *pathHider) inOwnError(text string) string {
	return anyFolders().ReplaceAllString(h.knownFolders(text), "${1}"+elided)
}
