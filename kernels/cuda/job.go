package cuda

import (
	"time"
	"unsafe"
)

// kernel numbers the device functions. In each step they are launched in this order.
type kernel int

const (
	swarmDuel kernel = iota
	swarmMove
	swarmScore
	swarmTotal
	swarmSurvey
	descentForward
	descentBackward
	descentMove
	relaxJudge
	relaxAdd
	relaxTotal
	copyWords
)

var kernelNames = [...]string{
	"swarm_duel", "swarm_move", "swarm_score", "swarm_total", "swarm_survey",
	"descent_forward", "descent_backward", "descent_move",
	"relax_judge", "relax_add", "relax_total",
	"copy_words",
}

// array is a range of device memory, as the kernels see it. The length counts elements.
type array struct {
	address uint64
	length  int64
}

// job is a fit's state on a card, in one allocation, and the kernels that advance it by a step.
type job struct {
	client *Client
	worker *worker
	phases []phase
	// state is where the structure that the kernels start from lies. That points to the other arrays.
	state  array
	arrays []*array // their addresses are offsets until the job is resident
	size   int64
	base   uint64 // 0 unless it is resident
	in     []transfer
	step   int
}

// phase is a job's part in one kernel. work is about what a warp does, in exponentials.
type phase struct {
	kernel kernel
	warps  int
	work   float64
}

// transfer is a copy between the host and the start of an array. It is of whole 32-bit words.
type transfer struct {
	device *array
	host   []byte
}

// newJob returns a job whose kernels are given state. That is read at the first call of advance.
func newJob[T any](c *Client, state *T) *job {
	j := &job{client: c}
	reserve[byte](j, &j.state, int(unsafe.Sizeof(*state)))
	j.in = append(j.in, span(&j.state, unsafe.Slice(state, 1)))
	return j
}

// reserve gives an array room for n elements, which start undefined.
func reserve[T any](j *job, a *array, n int) {
	const alignment = 128 // a cache line
	var element T
	*a, j.arrays = array{uint64(j.size), int64(n)}, append(j.arrays, a)
	j.size += (int64(n)*int64(unsafe.Sizeof(element)) + alignment - 1) / alignment * alignment
}

// upload gives an array room and its first values.
func upload[T any](j *job, a *array, values []T) {
	reserve[T](j, a, len(values))
	j.in = append(j.in, span(a, values))
}

func span[T any](a *array, values []T) transfer { return transfer{a, bytesOf(values)} }

func bytesOf[T any](values []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(element)))
}

func (j *job) addPhase(k kernel, warps, work int) {
	j.phases = append(j.phases, phase{k, warps, float64(work)})
}

// work is about what one step costs.
func (j *job) work() (sum float64) {
	for _, p := range j.phases {
		sum += float64(p.warps) * p.work
	}
	return sum
}

// call asks a worker for some steps of a job. With none, it ends the job.
type call struct {
	*job
	steps int
	out   []transfer
	used  time.Duration
	done  chan error
}

// advance sends j.in, takes the steps and fetches out. After an error, which is the context's once
// that is cancelled, out is as it was, or wholly undefined if the card failed, and the job can only be closed.
func (j *job) advance(steps int, out ...transfer) error {
	c, start := j.client, time.Now()
	if err := c.ctx.Err(); err != nil {
		return err
	}
	if j.worker == nil {
		c.place(j)
	}
	resume := func() {}
	if c.Pause != nil {
		resume = c.Pause()
	}
	request := &call{job: j, steps: steps, out: out, done: make(chan error, 1)}
	j.worker.calls <- request
	err := <-request.done
	resume()
	j.in, j.step = nil, j.step+steps
	c.Waited, c.Used = c.Waited+time.Since(start), c.Used+request.used
	return err
}

// close gives the job's memory back.
func (j *job) close() {
	if w := j.worker; w != nil {
		j.client.placing.Lock()
		w.load -= j.work()
		j.client.placing.Unlock()
		w.calls <- &call{job: j}
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func flag(set bool) int32 {
	if set {
		return 1
	}
	return 0
}
