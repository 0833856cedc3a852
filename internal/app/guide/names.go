package guide

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/filespec"
	"github.com/xform/xform/internal/project/model"
)

// longestName leaves room, within PostgreSQL's 63 bytes, for feature_ and for the endings of derived tables.
const longestName = 40

var (
	nodeName  = lazy.Regexp(`^[A-Za-z_]\w*$`)
	notPlain  = lazy.Regexp(`[^a-z0-9]+`)
	placeName = lazy.Regexp(`^column_\d+$`)
	wordEnd   = lazy.Regexp(`(\p{Ll})(\p{Lu})`)
)

// stemOf returns what a file's name says it holds: hr for hr_2024-03-01.csv.gz.
func stemOf(file string) string {
	stem := path.Base(file)
	if strings.EqualFold(path.Ext(stem), ".gz") {
		stem = stem[:len(stem)-len(".gz")]
	}
	stem = strings.TrimSuffix(stem, path.Ext(stem))
	for dated := seriesOf(stem); dated != nil; dated = seriesOf(stem) {
		stem = dated.before + "_" + dated.after
	}
	stem = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(stem))
	return startWithLetter(cmp.Or(strings.Trim(notPlain().ReplaceAllString(stem, "_"), "_"), "data"), "data_")
}

func startWithLetter(name, prefix string) string {
	if name[0] >= '0' && name[0] <= '9' {
		name = prefix + name
	}
	return strings.TrimRight(strings.ToValidUTF8(name[:min(len(name), longestName)], ""), "_")
}

func (s *session) chooseNames() error {
	s.Name = strings.ToLower(cmp.Or(s.Name, stemOf(s.shown)))
	if !nodeName().MatchString(s.Name) {
		return fmt.Errorf("--name is %q, and must be letters, digits and _", s.Name)
	}
	if s.source.name = s.Name; s.As != string(model.KindSource) {
		s.source.name += "_file"
	}
	if _, err := os.Lstat(filepath.Join(s.project.Root, s.definitionFile())); err == nil {
		return taken(s.definitionFile() + " already exists")
	}
	for _, node := range s.project.Nodes {
		if slices.Contains(s.nodeNames(), strings.ToLower(node.Name)) {
			return taken(fmt.Sprintf("%s already defines %s", node.Position.File, node.Name))
		}
	}
	s.nameColumns()
	if len(s.source.columns) == 0 {
		return &diag.Diagnostic{
			Position: diag.Position{File: s.shown}, Message: "the file names no columns", Hint: "add one that has records",
		}
	}
	return nil
}

func (s *session) nameColumns() {
	used := map[string]bool{}
	for i, c := range s.survey.columns {
		if c.header == "" {
			continue
		}
		own := filespec.Normalize(c.header)
		base := startWithLetter(cmp.Or(strings.TrimLeft(own, "_"), fmt.Sprint("column_", i+1)), "column_")
		c.Name = base
		for n := 2; used[c.Name] || c.Name != c.header && slices.Contains(s.survey.header.Names, c.Name); n++ {
			c.Name = fmt.Sprint(base, "_", n)
		}
		used[c.Name] = true
		shared := func(other string) bool { return other != c.header && filespec.Normalize(other) == own }
		if c.Name != own || slices.ContainsFunc(s.survey.header.Names, shared) {
			c.Headers = []string{c.header}
		}
		// The reader gave this name to a column that has values and no header.
		c.Optional = c.header == fmt.Sprint("column_", i+1) && !s.survey.header.ByPosition
		s.source.columns = append(s.source.columns, c)
	}
}

// words returns a header with _ between its words, however they were joined: owner_id for OwnerId.
func (c *column) words() string {
	return filespec.Normalize(wordEnd().ReplaceAllString(c.header, "${1}_$2"))
}
