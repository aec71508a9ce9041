package ofi

import (
	"encoding/base64"
	"errors"
	"fmt"
	"hash/crc32"
	"net/url"
	"strconv"
	"strings"

	"github.com/highball-mpi/highball/internal/transport/netmod"
)

// MaxRails is the most NICs that a process uses. So many fit a card, and a buffer's advert.
const MaxRails = 8

// A card says how to reach a process.
type card struct {
	provider string
	rails    []farRail
}

type farRail struct {
	fabric uint32 // a hash of its name
	name   []byte
}

func fabricID(name string) uint32 { return crc32.ChecksumIEEE([]byte(name)) }

// Card returns what peers need to reach this process. It is one word, and holds no secret.
func (t *Transport) Card() string {
	text := url.QueryEscape(t.rails[0].Provider)
	for _, r := range t.rails {
		entry := fmt.Sprintf(";%d,%s", fabricID(r.Fabric), base64.RawStdEncoding.EncodeToString(r.Name))
		if len(text)+len(entry) > netmod.MaxCard {
			break
		}
		text += entry
	}
	return text
}

func parseCard(text string) (*card, error) {
	entries := strings.Split(text, ";")
	if len(entries) < 2 || len(entries) > 1+MaxRails {
		return nil, errors.New("it has no fabric")
	}
	provider, err := url.QueryUnescape(entries[0])
	c := &card{provider: provider}
	for _, entry := range entries[1:] {
		id, encoded, _ := strings.Cut(entry, ",")
		fabric, badID := strconv.ParseUint(id, 10, 32)
		name, badName := base64.RawStdEncoding.DecodeString(encoded)
		c.rails, err = append(c.rails, farRail{uint32(fabric), name}), errors.Join(err, badID, badName)
	}
	return c, err
}

func (l *link) takeCard(text string, err error) {
	var c *card
	if err == nil {
		c, err = parseCard(text)
	}
	if ours := l.t.rails[0].Provider; err == nil && c.provider != ours {
		err = fmt.Errorf("it has the provider %q, and this rank %q", c.provider, ours)
	}
	if err != nil {
		l.giveUp(err)
		return
	}
	l.card, l.dialledAt = c, l.t.now()
	l.lostAt = l.dialledAt // a slow launcher is no sign of a silent peer
	l.t.markDirty(l)
}
