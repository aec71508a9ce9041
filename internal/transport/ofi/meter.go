package ofi

// A meteredEndpoint counts the bytes that it sends, for netmod.Config.Meter.
type meteredEndpoint struct {
	Endpoint
	sent *uint64
}

func (e meteredEndpoint) count(data []byte, err error) error {
	if err == nil {
		*e.sent += uint64(len(data))
	}
	return err
}

func (e meteredEndpoint) Inject(to Address, data []byte) error {
	return e.count(data, e.Endpoint.Inject(to, data))
}

func (e meteredEndpoint) Send(op int, to Address, data []byte, in Region, confirm bool) error {
	return e.count(data, e.Endpoint.Send(op, to, data, in, confirm))
}

func (e meteredEndpoint) Write(op int, to Address, data []byte, in Region, at Target, immediate uint32) error {
	return e.count(data, e.Endpoint.Write(op, to, data, in, at, immediate))
}
