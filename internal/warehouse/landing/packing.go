package landing

import (
	"encoding/base64"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"

	"github.com/xform/xform/internal/warehouse/ledger"
	"github.com/xform/xform/internal/warehouse/place"
	"github.com/xform/xform/internal/warehouse/vector"
)

const (
	piecesPerBatch = 96
	// packedBytesAhead is how much is packed while the same files' records are still being stored.
	packedBytesAhead = 64 << 20
	// mostPackers bounds the memory of the encoders.
	mostPackers = 4
)

// packing cuts one file after another into rows of the table of copies.
type packing struct {
	batches *prefetch[packedPieces]
	inputs  []input
	encoder *zstd.Encoder
	// isAwaited is true once the engine has nothing else to do, and packing may take more processors.
	isAwaited atomic.Bool

	file   *os.File
	number int64
	pieces [piecesPerBatch]piece
}

// piece is the memory of one on its way from a file to a row.
type piece struct{ plain, packed, encoded []byte }

// packedPieces is the memory of one batch, which ends with the bytes of a load up to done.
type packedPieces struct {
	vectors [4]vector.Vector
	load    *ledger.Load
	done    int64
}

// startPacking needs loads that have their ids.
func startPacking(inputs []input, spare processors) (*packing, error) {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(packers()),
		zstd.WithEncoderCRC(false))
	if err != nil {
		return nil, err
	}
	c := &packing{inputs: inputs, encoder: encoder}
	c.batches = startPrefetch(pace{processors: spare, bytesAhead: packedBytesAhead}, c.fill)
	return c, nil
}

func packers() int { return min(mostPackers, runtime.GOMAXPROCS(0)) }

func (c *packing) stop() {
	c.batches.stop()
	c.closeFile()
}

func (c *packing) fill(batch *packedPieces) ([]vector.Vector, error) {
	vectors := &batch.vectors
	for i := range vectors {
		resetVector(&vectors[i], ledger.CopyColumns[i].Type)
	}
	count := 0
	for count < piecesPerBatch && len(c.inputs) > 0 {
		from, next := c.inputs[0].load, &c.pieces[count]
		if err := c.read(next); err != nil {
			return nil, &refusal{from, place.Unreadable(from.File, err)}
		}
		if len(next.plain) == 0 {
			c.closeFile()
			c.inputs = c.inputs[1:]
			continue
		}
		addInt(&vectors[0], from.ID)
		addInt(&vectors[1], c.number)
		addText(&vectors[3], from.Source)
		batch.load, batch.done = from, c.number*pieceSize
		c.number, count = c.number+1, count+1
	}
	if count == 0 {
		return nil, io.EOF
	}
	c.pack(c.pieces[:count], &vectors[2])
	return vectors[:], nil
}

func (c *packing) pack(pieces []piece, into *vector.Vector) {
	share := len(pieces)
	if c.isAwaited.Load() {
		share = (share + packers() - 1) / packers()
	}
	var working sync.WaitGroup
	for some := range slices.Chunk(pieces, share) {
		working.Go(func() {
			for i := range some {
				p := &some[i]
				p.packed = c.encoder.EncodeAll(p.plain, p.packed[:0])
				p.encoded = base64.StdEncoding.AppendEncode(p.encoded[:0], p.packed)
			}
		})
	}
	working.Wait()
	size := 0
	for _, p := range pieces {
		size += len(p.encoded)
	}
	into.Texts.Data = slices.Grow(into.Texts.Data, size)
	for _, p := range pieces {
		addText(into, p.encoded)
	}
}

// read leaves the piece empty at the end of the file.
func (c *packing) read(into *piece) (err error) {
	if c.file == nil {
		if c.file, err = os.Open(c.inputs[0].path); err != nil {
			return err
		}
	}
	into.plain = slices.Grow(into.plain[:0], pieceSize)
	size, err := io.ReadFull(c.file, into.plain[:pieceSize])
	if into.plain = into.plain[:size]; errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

func (c *packing) closeFile() {
	if c.file != nil {
		_ = c.file.Close()
	}
	c.file, c.number = nil, 0
}
