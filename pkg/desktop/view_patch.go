package desktop

import (
	"slices"
	"sync"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/picture"
)

// keptViews is how many of the latest views a patch can start from. A viewer of an older one gets the whole screen.
const keptViews = 32

// patcher encodes only what has changed since a viewer's last view.
type patcher struct {
	// encoder is its own, or patches would push an agent's screenshots out of the desktop's.
	encoder *picture.Encoder

	mu    sync.Mutex
	views []sentView
}

type sentView struct {
	version uint64
	tiles   picture.Tiles
}

// fill gives a view its Picture and Origin.
func (p *patcher) fill(view *api.View, taken shot, after uint64) (err error) {
	img := picture.Scale(taken.Image, taken.points())
	tiles := p.encoder.Tiles(img)
	changed := tiles.ChangedSince(p.exchange(after, sentView{view.Version, tiles}))
	view.Origin = api.Point(changed.Min)
	view.Picture = api.Picture{Format: api.PNG, Size: api.Size{Width: changed.Dx(), Height: changed.Dy()}, Screen: taken.Screen}
	if !changed.Empty() {
		view.Picture.Data, err = p.encoder.Encode(picture.Crop(img, changed), view.Picture.Size, api.PNG)
	}
	return err
}

// exchange keeps a view, and returns the tiles of an earlier one. They are zero if it is not known.
func (p *patcher) exchange(earlier uint64, sent sentView) (tiles picture.Tiles) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.views, func(v sentView) bool { return v.version == earlier }); i >= 0 {
		tiles = p.views[i].tiles
	}
	p.views = slices.DeleteFunc(p.views, func(v sentView) bool { return v.version == sent.version })
	p.views = slices.Insert(p.views[:min(len(p.views), keptViews-1)], 0, sent)
	return tiles
}
