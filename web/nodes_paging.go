package web

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/runtrail/runtrail/query"
)

// This file pages through the nodes. They move in the list as they report, so a page that merely began after the last
// row of the one before would repeat some and miss others. The first page therefore remembers the order of the rest.

const (
	ordersKept = 32
	// placeSeparator follows the cursor in the key of a next page. After it come an order's id and a place in it.
	placeSeparator = "."
)

// nodeOrder has the hashes of the nodes after a first page, and the length of the whole list.
type nodeOrder struct {
	rest  []uint64
	total uint64
}

type nodeOrders struct{ *lru.Cache[string, nodeOrder] }

func newNodeOrders() nodeOrders {
	cache, _ := lru.New[string, nodeOrder](ordersKept) // It fails only for a size of 0.
	return nodeOrders{cache}
}

// list goes by the cursor alone where the order is forgotten, or is another server's.
func (p *nodesPage) list(r reads, orders nodeOrders, filter query.NodeFilter, page query.Page, key string) (err error) {
	all := query.Nodes(filter, p.Sort, p.Descending, page)
	p.Nodes.SQL = all.SQL
	if parts := strings.Split(key, placeSeparator); len(parts) == 3 {
		order, known := orders.Get(parts[1])
		if place, err := strconv.Atoi(parts[2]); known && err == nil && place >= 0 && place < len(order.rest) {
			return p.listFrom(r, order, parts[1], place, page.Limit-1)
		}
	}
	if p.Nodes.Rows, err = readShared(r, all); err != nil || len(p.Nodes.Rows) == 0 {
		return err
	}
	if p.Total, p.Next = p.Nodes.Rows[0].Total, cut(&p.Nodes, page.Limit); p.Next == "" || page.After != nil || p.Sort == "certname" {
		return nil
	}
	sorted, err := readShared(r, query.NodeOrder(filter, p.Sort, p.Descending))
	order, id := nodeOrder{total: p.Total}, rand.Text()[:8]
	for _, hash := range sorted {
		if !slices.ContainsFunc(p.Nodes.Rows, func(shown query.ListedNode) bool { return shown.Hash == hash.Hash }) {
			order.rest = append(order.rest, hash.Hash)
		}
	}
	orders.Add(id, order)
	p.Next = placeKey(p.Next, id, 0)
	return err
}

func (p *nodesPage) listFrom(r reads, order nodeOrder, id string, place, size int) (err error) {
	end := min(place+size, len(order.rest))
	p.Nodes.Rows, err = readShared(r, query.NodesByHash(order.rest[place:end], p.Sort))
	if p.Total = order.total; end < len(order.rest) {
		var last query.Cursor
		if len(p.Nodes.Rows) > 0 {
			last = p.Nodes.Rows[len(p.Nodes.Rows)-1].Cursor
		}
		p.Next = placeKey(last.Key(), id, end)
	}
	return err
}

func placeKey(cursor, id string, place int) string {
	return strings.Join([]string{cursor, id, fmt.Sprint(place)}, placeSeparator)
}
