package mem

// NewExposure returns a committed region for peers to use at any time. It ends
// with Retire.
func NewExposure(size int) (*Region, error) {
	if size > minChunk {
		if err := checkFree(size); err != nil {
			return nil, err
		}
	}
	r, err := newRegion(size)
	if err != nil {
		return nil, err
	}
	if err = (Span{r.data, r}).Commit(); err == nil {
		err = r.settle()
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// Bytes returns the whole region.
func (r *Region) Bytes() []byte { return r.data }
