package verify

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// net is one bit of a design. Yosys numbers them from 2, which leaves 0 and 1 for the constants.
type net int

// UnmarshalJSON reads a number, "0" or "1".
func (n *net) UnmarshalJSON(text []byte) error {
	number, err := strconv.Atoi(strings.Trim(string(text), `"`))
	if *n = net(number); err != nil {
		return fmt.Errorf("it holds the undefined bit %s", text)
	}
	return nil
}

type cell struct {
	Type        string
	Parameters  map[string]string
	Connections map[string][]net
	// stage is the number of registers behind its output, once visited is 2.
	stage, visited int
}

func (c *cell) flag(name string) bool { return strings.HasSuffix(c.Parameters[name], "1") }

func (c *cell) output() []net {
	if c.Type == "$dff" {
		return c.Connections["Q"]
	}
	return c.Connections["Y"]
}

type wire struct {
	Direction string
	Bits      []net
}

// design is a Verilog module as yosys has read it.
type design struct {
	Ports    map[string]wire
	Cells    map[string]*cell
	Netnames map[string]wire
	drivers  map[net]*cell
	// data maps a register's output to its input, and inputs holds the circuit's input ports.
	data   map[net]net
	inputs map[net]bool
}

// index checks that each net has one driver at most.
func (d *design) index() error {
	d.drivers, d.data = map[net]*cell{}, map[net]net{}
	driven := map[net]bool{0: true, 1: true}
	drive := func(nets []net) bool {
		return !slices.ContainsFunc(nets, func(n net) bool {
			before := driven[n]
			driven[n] = true
			return before
		})
	}
	for _, port := range d.Ports {
		if port.Direction != "output" && !drive(port.Bits) {
			return errors.New("an input is also driven from inside")
		}
	}
	for _, c := range d.Cells {
		if len(c.output()) == 0 || !drive(c.output()) {
			return fmt.Errorf("a %s cell is not plain logic, or shares its output with another", c.Type)
		}
		for i, n := range c.output() {
			if d.drivers[n] = c; c.Type == "$dff" {
				d.data[n] = c.Connections["D"][i]
			}
		}
	}
	return nil
}

// anyStage is the stage of a constant.
const anyStage = -1

// stage returns the number of registers between the inputs and the nets, and an error unless every
// path has that same number. The design then works as if its registers were wires, only later.
func (d *design) stage(nets []net) (int, error) {
	stage := anyStage
	for _, n := range nets {
		own, c := 0, d.drivers[n]
		switch {
		case n < 2:
			continue
		case c != nil:
			if err := d.visit(c); err != nil {
				return 0, err
			}
			own = c.stage
		case !d.inputs[n]:
			return 0, errors.New("it depends on a signal that is not driven from the inputs")
		}
		if own != anyStage && stage != anyStage && own != stage {
			return 0, fmt.Errorf("signals from cycles %d and %d meet", stage, own)
		}
		stage = max(stage, own)
	}
	return stage, nil
}

func (d *design) visit(c *cell) (err error) {
	switch c.visited {
	case 1:
		return errors.New("it has a loop")
	case 2:
		return nil
	}
	c.visited = 1
	var inputs []net
	for port, nets := range c.Connections {
		if port != "Y" && port != "Q" && port != "CLK" {
			inputs = append(inputs, nets...)
		}
	}
	if c.stage, err = d.stage(inputs); err == nil && c.Type == "$dff" {
		if c.stage == anyStage || !c.flag("CLK_POLARITY") || !slices.Equal(c.Connections["CLK"], d.Ports["clk"].Bits) {
			return errors.New("a register holds a constant, or is not on the rising edge of clk")
		}
		c.stage++
	}
	c.visited = 2
	return err
}

// through returns the nets that drive the given ones, looking through registers. They must have a stage.
func (d *design) through(nets []net) []net {
	nets = slices.Clone(nets)
	for i := range nets {
		for behind, ok := d.data[nets[i]]; ok; behind, ok = d.data[behind] {
			nets[i] = behind
		}
	}
	return nets
}

// signal returns the nets of a named wire, which the proof relies on. It must have a stage: a loop
// behind it could leave the solver no state at all, and so prove anything.
func (d *design) signal(name string) ([]net, error) {
	nets := d.Netnames[name].Bits
	if len(nets) == 0 || len(nets) > 64 {
		return nil, fmt.Errorf("it lacks the signal %s, at which the proof is cut", name)
	}
	if _, err := d.stage(nets); err != nil {
		return nil, err
	}
	return d.through(nets), nil
}
