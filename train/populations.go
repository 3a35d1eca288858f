package train

import (
	"github.com/dendra/dendra/train/de"
	"github.com/dendra/dendra/train/pso"
	"github.com/dendra/dendra/train/search"
)

// The swarms that the literature compares with the paper's.
func init() {
	particles := swarmMethod("pso", 30, func(r Recipe) search.Optimizer { return pso.PSO{Swarm: r.Swarm} })
	evolution := swarmMethod("de", 31, func(r Recipe) search.Optimizer { return de.LSHADE{Population: r.Swarm} })
	checkSwarm := evolution.check
	evolution.check = func(r Recipe) error {
		if r.Swarm < de.LeastPopulation {
			return settingErrorf("--swarm is %d, but --optimizer de needs at least %d", r.Swarm, de.LeastPopulation)
		}
		return checkSwarm(r)
	}
	methods = append(methods, particles, evolution)
}
