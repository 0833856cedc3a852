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
	"os"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/engine"
	"github.com/xform/xform/internal/warehouse/ledger"
	"github.com/xform/xform/internal/warehouse/place"
	"github.com/xform/xform/internal/warehouse/vector"
)

// A copy is stored as pieces, each a Zstandard frame in base64: text is the one
// type that every engine stores alike. Pieces are small because DuckDB must hold
// 2,048 of them in memory at once to commit, whatever its memory_limit.
const (
	pieceSize      = 16 << 10
	piecesPerQuery = 1024
)

const (
	packedBatchBytes = 512 << 10
	// packedBytesAhead is how much is packed while the same files' records are still being stored.
	packedBytesAhead = 64 << 20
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
	return packed.batches.load(ctx, s.Book, s.Copies(), ledger.CopyColumns, func(batch *packedPieces) {
		s.report(Progress{Verb: "keeping a copy of", File: batch.load.File, Done: batch.done, Total: batch.load.Reading.Size})
	})
}

// packing cuts one file after another into rows of the table of copies.
type packing struct {
	batches *prefetch[packedPieces]
	inputs  []input
	encoder *zstd.Encoder

	file                   *os.File
	number                 int64
	piece, packed, encoded []byte
}

// packedPieces is the memory of one batch, which ends with the bytes of a load up to done.
type packedPieces struct {
	vectors [4]vector.Vector
	load    *ledger.Load
	done    int64
}

// startPacking needs loads that have their ids.
func startPacking(inputs []input, spare processors) (*packing, error) {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithEncoderCRC(false))
	if err != nil {
		return nil, err
	}
	c := &packing{inputs: inputs, encoder: encoder, piece: make([]byte, pieceSize)}
	c.batches = startPrefetch(pace{processors: spare, bytesAhead: packedBytesAhead}, c.fill)
	return c, nil
}

func (c *packing) stop() {
	c.batches.stop()
	c.closeFile()
}

func (c *packing) fill(batch *packedPieces) ([]vector.Vector, error) {
	vectors := &batch.vectors
	for i := range vectors {
		resetVector(&vectors[i], ledger.CopyColumns[i].Type)
	}
	content := &vectors[2]
	content.Texts.Data = slices.Grow(content.Texts.Data, packedBatchBytes+2*pieceSize)
	for len(content.Texts.Data) < packedBatchBytes && len(content.Valid) < vector.BatchSize && len(c.inputs) > 0 {
		from := c.inputs[0].load
		piece, err := c.nextPiece()
		if err != nil {
			return nil, &refusal{from, place.Unreadable(from.File, err)}
		}
		if len(piece) == 0 {
			c.closeFile()
			c.inputs = c.inputs[1:]
			continue
		}
		c.packed = c.encoder.EncodeAll(piece, c.packed[:0])
		c.encoded = base64.StdEncoding.AppendEncode(c.encoded[:0], c.packed)
		addInt(&vectors[0], from.ID)
		addInt(&vectors[1], c.number)
		addText(content, c.encoded)
		addText(&vectors[3], from.Source)
		batch.load, batch.done = from, c.number*pieceSize
		c.number++
	}
	if len(content.Valid) == 0 {
		return nil, io.EOF
	}
	return vectors[:], nil
}

// nextPiece is empty at the end of the file.
func (c *packing) nextPiece() (piece []byte, err error) {
	if c.file == nil {
		if c.file, err = os.Open(c.inputs[0].path); err != nil {
			return nil, err
		}
	}
	size, err := io.ReadFull(c.file, c.piece)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return c.piece[:size], err
}

func (c *packing) closeFile() {
	if c.file != nil {
		_ = c.file.Close()
	}
	c.file, c.number = nil, 0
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
