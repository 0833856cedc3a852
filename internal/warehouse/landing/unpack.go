package landing

import (
	"archive/zip"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/filespec"
	"github.com/xform/xform/internal/warehouse/place"
)

// wrapping matches what a name may have after the extension of its content: that of
// encryption, and the number that tells web addresses with one path apart.
var wrapping = lazy.Regexp(`(?i)(\.(?:gpg|pgp|asc))?(?:#\d+)?$`)

func plainName(name string) string { return wrapping().ReplaceAllString(name, "") }

func isArchive(name string) bool { return strings.EqualFold(path.Ext(name), ".zip") }

// unpack returns the files that an original holds. An encrypted archive is
// decrypted whole, and in any other each member is.
func (s *sourceLanding) unpack(ctx context.Context, whole *file) (files []*file, err error) {
	holdsArchive := isArchive(plainName(whole.shown))
	isOpenArchive := holdsArchive && wrapping().FindStringSubmatch(whole.shown)[1] == ""
	if !isOpenArchive {
		if whole, err = s.decrypt(ctx, whole); err != nil || !holdsArchive {
			return []*file{whole}, err
		}
	}
	if files, err = s.extract(ctx, whole); err != nil {
		return nil, err
	}
	for i := 0; isOpenArchive && i < len(files); i++ {
		if files[i], err = s.decrypt(ctx, files[i]); err != nil {
			return nil, err
		}
	}
	return files, s.doneWith(ctx, whole)
}

// doneWith ends the reading of a file that holds others.
func (s *sourceLanding) doneWith(ctx context.Context, f *file) error {
	if f.inPlace {
		return s.surroundings().CheckLocal(ctx, f.original.File)
	}
	return f.discard()
}

func (s *sourceLanding) extract(ctx context.Context, archive *file) ([]*file, error) {
	reader, err := zip.OpenReader(archive.local)
	if err != nil {
		return nil, damagedArchive(archive.shown, err)
	}
	defer func() { _ = reader.Close() }()
	members, err := s.chooseMembers(archive.shown, reader.File)
	if err != nil {
		return nil, err
	}
	var files []*file
	for _, name := range slices.Sorted(maps.Keys(members)) {
		content, err := members[name].Open()
		if err != nil {
			return nil, damagedArchive(archive.shown, err)
		}
		shown := archive.shown + "/" + name
		f, err := s.keep(archive.original, shown, content, s.meter(ctx, "unpacking", shown, -1))
		if err := cmp.Or(err, content.Close()); err != nil {
			return nil, place.Unreadable(shown, err)
		}
		files = append(files, f)
	}
	return files, nil
}

func damagedArchive(shown string, cause error) error {
	return refuse(shown,
		fmt.Sprintf("the file is not a zip archive, or is damaged or cut short (%v)", place.Cause(cause)), "")
}

// chooseMembers checks the limits before anything is unpacked. The library holds each member to its stated size.
func (s *sourceLanding) chooseMembers(archive string, entries []*zip.File) (map[string]*zip.File, error) {
	const encryptedFlag = 1
	members := map[string]*zip.File{}
	var total uint64
	for _, entry := range entries {
		name := memberName(entry)
		switch {
		case !entry.Mode().IsRegular() || strings.HasSuffix(name, "/") || !s.takesMember(archive, name):
			continue
		case entry.Flags&encryptedFlag != 0:
			return nil, refuse(archive, "the archive is locked with a zip password, which xform cannot open",
				"ask the sender for a plain archive, or for one encrypted with OpenPGP")
		case members[name] != nil:
			return nil, refuse(archive, "the archive holds two files named "+strconv.Quote(name), "")
		}
		members[name], total = entry, total+min(entry.UncompressedSize64, math.MaxInt64/4)
		if limit := s.source.Reading.SizeLimit(); total > uint64(limit) {
			return nil, refuse(archive, fmt.Sprintf("the archive unpacks to more than the limit of %d bytes", limit),
				"max_file_size raises the limit")
		}
		if err := s.checkCount(len(members)); err != nil {
			return nil, err
		}
	}
	if len(members) == 0 {
		return nil, refuse(archive, "the archive holds no file to land",
			"check the source's members, which match whole paths in the archive, and its format")
	}
	return members, nil
}

// memberName reads a name that is not UTF-8 in the zip format's own encoding.
func memberName(entry *zip.File) string {
	name := entry.Name
	if !utf8.ValidString(name) {
		name, _ = charmap.CodePage437.NewDecoder().String(name) // Every byte has a character there.
	}
	name = strings.NewReplacer(`\`, "/", "\x00", "").Replace(name)
	if strings.HasSuffix(name, "/") {
		return name
	}
	return strings.TrimPrefix(path.Clean("/"+name), "/")
}

// takesMember passes over a file of no known format, unless the archive is to be removed with it.
func (s *sourceLanding) takesMember(archive, name string) bool {
	if !place.Matches(cmp.Or(s.source.Members, "**"), name) {
		return false
	}
	_, isKnown := filespec.FormatOf(plainName(name))
	if isKnown || s.source.Members != "" || s.source.Reading.Format != "" || s.source.DeleteAfterLoad {
		return true
	}
	s.warnf("%s/%s has no known format, and is passed over; members says which files to take", archive, name)
	return false
}
