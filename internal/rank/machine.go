package rank

import (
	"slices"

	"github.com/highball-mpi/highball/internal/bootstrap"
	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/param"
	"github.com/highball-mpi/highball/internal/topology"
)

// describeMachine tells collectives where ranks are. The job's ranks on this host are local.
func describeMachine(environ []string, job *bootstrap.Job, local []int, params param.Values) (coll.Machine, error) {
	places, err := topology.ParsePlaces(bootstrap.Getenv(environ, topology.PlacesVariable))
	placeOf := func(process int) topology.Place {
		if len(places) != len(local) { // another launcher sets none, or passes on those of an outer job
			return topology.Nowhere()
		}
		i, _ := slices.BinarySearch(local, process)
		return places[i]
	}
	m := coll.Machine{HostOf: job.HostOf, Locate: topology.Locate, Network: coll.NewNetwork(params.NetworkMicroseconds, params.NetworkMegabits)}
	if slices.ContainsFunc(local, func(process int) bool { return placeOf(process) != topology.Nowhere() }) {
		// Splits by hardware agree with the hierarchy. The kernel adds the smaller objects.
		m.Locate = func() (topology.Location, error) {
			l, err := topology.Locate()
			return l.At(placeOf(job.Rank)), err
		}
	}
	if !params.Hierarchy || job.Size == 1 {
		return m, nil
	}
	m.PlaceOf = placeOf
	return m, err
}
