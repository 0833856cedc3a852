// Package compiled writes the files of `xform compile`: one for each node, and one for each stream's pass.
package compiled

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/xform/xform/internal/planning"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/plantext"
)

// Request says what to write.
type Request struct {
	Project *model.Project
	Dialect dialect.Dialect
	// Selected leaves nodes out. Nil takes all.
	Selected func(node string) bool
	// Full asks for the SQL of every statement of a run, in place of an outline.
	Full bool
}

// Files returns the text of each file by the name of its node or stream.
func Files(ctx context.Context, request Request) (map[string]string, error) {
	files := map[string]string{}
	err := Each(ctx, request, func(name, text string) error {
		files[name] = text
		return nil
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

// Each gives the files to a function, one at a time, while the later nodes are still being planned.
func Each(ctx context.Context, request Request, file func(name, text string) error) error {
	c := collector{
		Request: request, nodes: map[string]*model.Node{}, file: file,
		waiting: map[*model.Node]work{}, passes: map[string]pass{},
	}
	for _, node := range request.Project.Nodes {
		c.nodes[node.Name] = node
	}
	c.printers.SetLimit(printersPerProcessor * runtime.GOMAXPROCS(0))
	err := planning.Offline(ctx,
		planning.Request{Project: request.Project, Dialect: request.Dialect, Selected: request.Selected}, c.take)
	for node, own := range c.waiting {
		c.print(node, own)
	}
	if err := errors.Join(err, c.printers.Wait()); err != nil {
		return err
	}
	streams := slices.Sorted(maps.Keys(c.passes))
	for _, name := range streams {
		if err := file(name, request.streamFile(name, c.passes[name], streams[0])); err != nil {
			return err
		}
	}
	return nil
}

// printersPerProcessor bounds the steps that wait in memory to be printed.
const printersPerProcessor = 8

// collector gives each statement of a plan to the node or the stream whose work it is, and prints the nodes' files.
type collector struct {
	Request
	nodes map[string]*model.Node
	// waiting holds the enriched activities, whose view comes in a later section.
	waiting map[*model.Node]work
	passes  map[string]pass

	printers errgroup.Group
	filing   sync.Mutex
	file     func(name, text string) error
}

// work is what a node does alone.
type work struct {
	block  plan.Block
	result planning.Result
}

// pass is what the activities of a stream do together.
type pass struct {
	activities []string
	// block is that of the plan's first pass over the stream, and count says how many there are.
	block plan.Block
	count int
}

func (c *collector) take(section plan.Section, results map[string]planning.Result) {
	if first := c.nodes[section.Nodes[0]]; streamOf(first) != section.Title {
		c.add(first, section.Body, results[first.Name])
		return
	}
	var shared plan.Block
	for _, statement := range section.Body {
		choice, _ := statement.(plan.If)
		if name, isOwn := choice.Condition.(plan.Selected); isOwn {
			c.add(c.nodes[string(name)], plan.Block{statement}, results[string(name)])
		} else {
			shared = append(shared, statement)
		}
	}
	stream := c.passes[section.Title]
	if stream.count++; stream.count == 1 {
		stream.block = shared
	}
	stream.activities = append(stream.activities, section.Nodes...)
	c.passes[section.Title] = stream
}

func (c *collector) add(node *model.Node, block plan.Block, result planning.Result) {
	if node.Kind == model.KindActivity && len(node.Transformation.Activity.EnrichedBy) > 0 {
		c.waiting[node] = work{append(c.waiting[node].block, block...), result}
	} else {
		c.print(node, work{block, result})
	}
}

func (c *collector) print(node *model.Node, own work) {
	c.printers.Go(func() error {
		text := c.nodeFile(node, own.result, own.block)
		c.filing.Lock()
		defer c.filing.Unlock()
		return c.file(node.Name, text)
	})
}

func streamOf(node *model.Node) string {
	if node.Kind != model.KindActivity {
		return ""
	}
	return node.Transformation.Activity.Stream
}

func (r Request) nodeFile(node *model.Node, result planning.Result, block plan.Block) string {
	detail, title := plantext.Outline, "A run, in outline. `xform compile --full` prints its SQL."
	if r.Full {
		detail, title = plantext.Full, "A run."
	}
	run := plantext.Print(r.Dialect, node.Name, block, detail)
	return strings.Join([]string{
		nodeHeader(node) + legend(run.Variables), r.resultText(node, result), "-- " + title + "\n" + run.Body,
	}, "\n")
}

// unknown is in every placeholder for what only a warehouse knows.
const unknown = "known at run time>"

func (r Request) resultText(node *model.Node, result planning.Result) string {
	sql, possible := plantext.Select(r.Dialect, result.Before, result.Rows)
	if !possible || sql == "" || strings.Contains(sql, unknown) {
		return "-- Its result cannot be written as one SELECT without a warehouse.\n"
	}
	what := "Its result"
	if node.Kind == model.KindActivity {
		what = "Its rows, before the stream's pass resolves customers and numbers occurrences"
	}
	return plantext.Comment("-- ", what+". Run it in the schema "+r.Project.Target.Schema+".") +
		strings.TrimRight(sql, " \n") + closing(sql)
}

// closing keeps the semicolon out of a comment with which a user's SQL ends.
func closing(sql string) string {
	sql = strings.TrimRight(sql, " \n")
	if strings.Contains(sql[strings.LastIndexByte(sql, '\n')+1:], "--") {
		return "\n;\n"
	}
	return ";\n"
}

// streamFile leaves the SQL, which is alike for all streams, to the first.
func (r Request) streamFile(name string, p pass, first string) string {
	detail, title := plantext.Usual, "The pass."
	if r.Full {
		detail = plantext.Full
	} else if name != first {
		detail, title = plantext.Outline, "The pass, in outline. Its SQL is like that in "+first+".sql."
	}
	run := plantext.Print(r.Dialect, name, p.block, detail)
	return streamHeader(name, p) + legend(run.Variables) + "\n-- " + title + "\n" + run.Body
}
