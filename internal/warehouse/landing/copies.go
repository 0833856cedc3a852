package landing

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/engine"
	"github.com/xform/xform/internal/warehouse/ledger"
)

// A copy is stored as pieces, each a Zstandard frame in base64: text is the one
// type that every engine stores alike. Pieces are small because DuckDB must hold
// 2,048 of them in memory at once to commit, whatever its memory_limit.
const (
	pieceSize      = 16 << 10
	piecesPerQuery = 1024
)

// storeCopies keeps the files of new loads as they were written.
func (s *sourceLanding) storeCopies(ctx context.Context, inputs []input) error {
	packed, err := startPacking(inputs, spareProcessors())
	if err != nil {
		return err
	}
	defer packed.stop()
	return s.storePacked(ctx, packed)
}

func (s *sourceLanding) storePacked(ctx context.Context, packed *packing) error {
	packed.isAwaited.Store(true)
	return packed.batches.load(ctx, s.Book, s.Copies(), ledger.CopyColumns, func(batch *packedPieces) {
		s.report(Progress{Verb: "keeping a copy of", File: batch.load.File, Done: batch.done, Total: batch.load.Reading.Size})
	})
}

// restoreCopy writes a load's file to a temporary one, and returns its path.
func (s *sourceLanding) restoreCopy(ctx context.Context, l *ledger.Load, decoder *zstd.Decoder) (string, error) {
	temporary, err := s.scratch.create()
	if err != nil {
		return "", err
	}
	into := io.MultiWriter(temporary, s.meter(ctx, "restoring", nameOf(l), l.Reading.Size))
	return temporary.Name(), errors.Join(readCheckedCopy(ctx, s.Book, l, decoder, into), temporary.Close())
}

func readCheckedCopy(ctx context.Context, book ledger.Book, l *ledger.Load, decoder *zstd.Decoder, into io.Writer) error {
	hash := sha256.New()
	if err := readCopy(ctx, book, l, decoder, io.MultiWriter(into, hash)); err != nil {
		return fmt.Errorf("cannot read the stored copy of load %d (%s): %w", l.ID, l.File, err)
	}
	if hex.EncodeToString(hash.Sum(nil)) != cmp.Or(l.Reading.CopyHash, l.Hash) {
		return fmt.Errorf("the stored copy of load %d (%s) is missing or damaged", l.ID, l.File)
	}
	return nil
}

func readCopy(ctx context.Context, w ledger.Book, l *ledger.Load, decoder *zstd.Decoder, into io.Writer) error {
	var piece []byte
	for first := int64(0); first*pieceSize < l.Reading.Size; first += piecesPerQuery {
		rows, err := engine.Rows(ctx, w.Session, sqltext.Expr(
			"select content from {1} where load_id = {2} and piece between {3} and {4} order by piece",
			w.Copies(), sqltext.Int(l.ID), sqltext.Int(first), sqltext.Int(first+piecesPerQuery-1)))
		if err != nil {
			return err
		}
		for _, row := range rows {
			packed, err := base64.StdEncoding.DecodeString(row[0].Text)
			if err != nil {
				return err
			}
			if piece, err = decoder.DecodeAll(packed, piece[:0]); err != nil {
				return err
			}
			if _, err := into.Write(piece); err != nil {
				return err
			}
		}
	}
	return nil
}
