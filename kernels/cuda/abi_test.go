//go:build cuda && linux

package cuda

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/kernels/cuda/cudatest"
	"github.com/dendra/dendra/tensor/testkit"
)

// assert has the C++ compiler check conditions.
func assert(t *testing.T, preamble string, conditions []string) {
	t.Helper()
	for _, condition := range conditions {
		preamble += fmt.Sprintf("static_assert(%s, %q);\n", condition, condition)
	}
	source := filepath.Join(t.TempDir(), "check.cpp")
	if err := os.WriteFile(source, []byte(preamble), 0o600); err != nil {
		t.Fatal(err)
	}
	cudatest.Compile(t, "-fsyntax-only", source)
}

// shape spells out how a value is passed, as the C++ type that shapes derives from cuda.h.
// Untyped memory counts as bytes.
func shape(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return "Pointer<" + shape(t.Elem()) + ">"
	case reflect.String, reflect.UnsafePointer:
		return "Pointer<Number<1>>"
	case reflect.Uintptr:
		return "Handle"
	}
	return fmt.Sprintf("Number<%d>", t.Size())
}

const shapes = `#include <cuda.h>
#include <string_view>
#include <type_traits>
template <class> struct Pointer;
template <int> struct Number;
template <class...> struct Call;
struct Handle;
template <class T> struct Shape {
  static_assert(std::is_integral_v<T> || std::is_enum_v<T>);
  using is = Number<sizeof(T)>;
};
template <> struct Shape<void> { using is = Number<1>; };
template <class T> struct Shape<T*> { using is = Pointer<typename Shape<std::remove_const_t<T>>::is>; };
template <> struct Shape<CUcontext> { using is = Handle; };
template <> struct Shape<CUmodule> { using is = Handle; };
template <> struct Shape<CUfunction> { using is = Handle; };
template <> struct Shape<CUstream> { using is = Handle; };
template <class R, class... A> struct Shape<R(A...)> { using is = Call<typename Shape<R>::is, typename Shape<A>::is...>; };
#define SPELL(name) #name
#define EXPANDED(name) std::string_view(SPELL(name))
`

func TestDriverCallsMatchTheHeader(t *testing.T) {
	conditions := []string{
		fmt.Sprint("CUDA_SUCCESS == ", success), fmt.Sprint("CUDA_ERROR_OUT_OF_MEMORY == ", errOutOfMemory), fmt.Sprint("CUDA_ERROR_NO_DEVICE == ", errNoDevice),
		fmt.Sprint("CU_DEVICE_ATTRIBUTE_CLOCK_RATE == ", attributeClock), fmt.Sprint("CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT == ", attributeMultiprocessors),
		fmt.Sprint("CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR == ", attributeMajor), fmt.Sprint("CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR == ", attributeMinor),
	}
	for f := range reflect.TypeFor[driver]().Fields() {
		parts := []string{shape(f.Type.Out(0))}
		for parameter := range f.Type.Ins() {
			parts = append(parts, shape(parameter))
		}
		conditions = append(conditions,
			fmt.Sprintf("EXPANDED(cu%s) == %q", f.Name, f.Tag.Get("symbol")),
			fmt.Sprintf("std::is_same_v<Shape<decltype(cu%s)>::is, Call<%s>>", f.Name, strings.Join(parts, ", ")))
	}
	assert(t, shapes, conditions)
}

var capital = regexp.MustCompile("[A-Z]")

func TestStructuresMatchTheKernels(t *testing.T) {
	conditions := []string{
		fmt.Sprint("tile_rows == ", TileRows), fmt.Sprint("sizeof(Quad) == ", reflect.TypeFor[quad]().Size()),
		fmt.Sprint("block_rows == ", kernels.StreamRows), fmt.Sprint("learners == ", len(kernels.PerLane{})), fmt.Sprint("slope == ", kernels.Slope),
	}
	var fields func(name string, t reflect.Type, offset uintptr)
	fields = func(name string, t reflect.Type, offset uintptr) {
		for f := range t.Fields() {
			if f.Anonymous {
				fields(name, f.Type, offset+f.Offset)
				continue
			}
			member := strings.ToLower(capital.ReplaceAllString(f.Name, "_$0"))
			float := f.Type.Kind() == reflect.Float32 || f.Type.Kind() == reflect.Float64
			conditions = append(conditions, fmt.Sprintf("offsetof(%s, %s) == %d && sizeof(%[1]s::%[2]s) == %[4]d && std::is_floating_point_v<decltype(%[1]s::%[2]s)> == %[5]t",
				name, member, offset+f.Offset, f.Type.Size(), float))
		}
	}
	for name, value := range map[string]any{
		"Array<int>": array{}, "Entry": entry{}, "Launch": launch{}, "Copy": piece{}, "Synapse": synapse{},
		"Table": tableState{}, "Swarm": swarmState{}, "Descent": descentState{}, "Step": stepState{}, "Relaxation": relaxationState{}, "Sides": sides{}, "Estimate": estimate{},
	} {
		conditions = append(conditions, fmt.Sprintf("sizeof(%s) == %d", name, reflect.TypeOf(value).Size()))
		fields(name, reflect.TypeOf(value), 0)
	}
	assert(t, "#include <cstddef>\n#include \"hardware.h\"\n#include \"kernels.cu\"\n", conditions)
}

func TestPTXAssemblesWithoutSpills(t *testing.T) {
	cudatest.NeedStandIn(t)
	ptxas := testkit.Tool(t, "ptxas")
	for _, architecture := range []string{"sm_75", "sm_80", "sm_90"} {
		output, err := exec.Command(ptxas, "--verbose", "--warning-as-error", "--gpu-name", architecture, "-o", filepath.Join(t.TempDir(), "cubin"), "kernels.ptx").CombinedOutput()
		if clean := strings.Count(string(output), " 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"); err != nil || clean != len(kernelNames) {
			t.Errorf("%s: %d of %d kernels are clean (%v)\n%s", architecture, clean, len(kernelNames), err, output)
		}
	}
	// A kernel reads what it has written, which the read-only cache would not see.
	if bad := regexp.MustCompile(`ld\.global\.nc|\b(ld|st)\.(local|v[24]|[bfsu]\d)|\batom\.`).FindString(ptx); bad != "" {
		t.Errorf("the PTX has %s", bad)
	}
}

func TestStandInCatchesFaults(t *testing.T) {
	program := filepath.Join(t.TempDir(), "faults")
	cudatest.Compile(t, "-O1", "-o", program, cudatest.Source("cudatest/standin/faults.cpp"))
	const want = `index: an index is outside its array
allocation: an access is outside every allocation of the card
alignment: an access is misaligned
unwritten: a word is read that nothing wrote
warps: two threads race for a word
lanes: two threads race for a word
overwrite: two threads race for a word
exit: the lanes of a warp diverge at an exchange, a vote or a warp_sync
masks: the lanes of a warp diverge at an exchange, a vote or a warp_sync
synchronised: sound
`
	if got, err := exec.Command(program).CombinedOutput(); err != nil || string(got) != want {
		t.Errorf("%v\n%s", err, got)
	}
}
