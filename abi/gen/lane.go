package main

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/lane"
	"github.com/highball-mpi/highball/internal/transport"
)

// writeLaneHeader writes lane.h: package lane's layout, for the express lane in the front.
func writeLaneHeader(o *output, _ tables) {
	o.line("%s\n#ifndef HB_LANE_H\n#define HB_LANE_H\n\n#include <stddef.h>\n#include <stdint.h>\n", cNotice)
	for _, c := range []struct {
		name  string
		value int64
	}{
		{"LINE", lane.Line}, {"HEADER_AT", lane.HeaderAt}, {"SHORT_PAYLOAD_AT", lane.ShortPayloadAt}, {"LONG_PAYLOAD", lane.LongPayload},
		{"STAMP_BIT", lane.StampBit},
		{"PREFETCH_AHEAD", lane.PrefetchAhead}, {"MESSAGE_CHARGE", lane.MessageCharge},
		{"CLAIM_STEP", lane.ClaimStep}, {"COMBINE_TOP", lane.CombineTop}, {"BOARD_RANKS", lane.BoardRanks},
		{"NUMBER_INT32", lane.NumberInt32}, {"NUMBER_FLOAT64", lane.NumberFloat64},
		{"FRAME_MESSAGE", lane.FrameMessage}, {"FRAME_CREDIT", lane.FrameCredit}, {"ANY_TAG", lane.AnyTag},
		{"ROUTE_COUNT", lane.RouteCount}, {"ROUTE_SPREAD", lane.RouteSpread}, {"RECEIVE_COUNT", lane.ReceiveCount},
		{"RECEIVE_FREE", lane.ReceiveFree}, {"RECEIVE_POSTED", lane.ReceivePosted}, {"RECEIVE_DONE", lane.ReceiveDone},
		{"BOARD_SLOTS", lane.BoardSlots}, {"POST_BYTES", lane.PostBytes}, {"TEAM_COUNT", lane.TeamCount}, {"INLINE_TRAY", lane.InlineTray},
		{"LABEL_SIZE_SHIFT", lane.LabelSizeShift}, {"LABEL_ROOT_SHIFT", lane.LabelRootShift}, {"LABEL_KIND_SHIFT", lane.LabelKindShift},
		{"STAMP_DIGEST_SHIFT", lane.StampDigestShift}, {"STAMP_CALLS_SHIFT", lane.StampCallsShift}, {"STAMP_MULTIPLIER", lane.StampMultiplier},
		{"CALL_ROOT_SHIFT", lane.CallRootShift}, {"CALL_OP_SHIFT", lane.CallOpShift},
		{"BARRIER", int64(coll.Barrier)}, {"BCAST", int64(coll.Bcast)}, {"ALLTOALL", int64(coll.Alltoall)}, {"ALLREDUCE", int64(coll.Allreduce)},
		{"WINDOW_COUNT", lane.WindowCount}, {"WINDOW_CALLS_PER_TURN", lane.WindowCallsPerTurn},
		{"EPOCH_LOCK_ALL", lane.EpochLockAll}, {"EPOCH_START", lane.EpochStart}, {"EPOCH_LOCK", lane.EpochLock},
		{"LULL_PEERS", lane.LullPeers}, {"LULL_FACTOR", lane.LullFactor},
		{"SENT_REQUEST", api.SentRequest}, {"FIRST_RECEIVE_REQUEST", api.FirstReceiveRequest},
	} {
		o.line("#define HB_%s (%d)", c.name, c.value)
	}
	declared := map[reflect.Type]bool{}
	declare(o, reflect.TypeFor[transport.Header](), declared)
	declare(o, reflect.TypeFor[lane.Express](), declared)
	o.line("\n#endif")
}

// declare writes the C twin of each struct that t is made of, and has the compiler check it.
func declare(o *output, t reflect.Type, declared map[reflect.Type]bool) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Array {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || declared[t] {
		return
	}
	declared[t] = true
	for field := range t.Fields() {
		declare(o, field.Type, declared)
	}
	name := "struct hb_" + snakeCase(t.Name())
	var checks []string
	o.line("\n%s {", name)
	for field := range t.Fields() {
		member := snakeCase(field.Name)
		if member == "_" {
			member = fmt.Sprintf("unused_%d", field.Offset)
		}
		o.line("    %s;", declarator(field.Type, member))
		checks = append(checks, fmt.Sprintf("offsetof(%s, %s) == %d", name, member, field.Offset))
	}
	o.line("};\n_Static_assert(sizeof(%s) == %d && %s, \"Go and C must agree\");", name, t.Size(), strings.Join(checks, " && "))
}

func declarator(t reflect.Type, name string) string {
	switch t.Kind() {
	case reflect.Pointer:
		return declarator(t.Elem(), "*"+name)
	case reflect.Array:
		return declarator(t.Elem(), fmt.Sprintf("%s[%d]", name, t.Len()))
	case reflect.Struct:
		return "struct hb_" + snakeCase(t.Name()) + " " + name
	case reflect.Bool:
		return "_Bool " + name
	case reflect.UnsafePointer:
		return "char *" + name
	}
	return t.Kind().String() + "_t " + name
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

func snakeCase(name string) string {
	return strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2"))
}
