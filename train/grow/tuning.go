package grow

const (
	quantileRows                    = 16384
	partRows, partScores, partCells = 1 << 17, 1 << 22, 1 << 26
)

const (
	rowsPerBin       = 24.0
	leastBins        = 48.0
	featureShare     = 0.25
	leastFeatures    = 3.0
	mostFeatures     = 60.0
	familiarEvery    = 48.0
	birthEdits       = 2.0
	reviseEdits      = 1.0
	sproutSlack      = 2.0
	sproutThresholds = 16.0
	polishThresholds = 64.0
	rootShare        = 0.3
	settled          = 0.001
	searchRows       = 1500.0
	mostHeld         = 6000.0
	wantedHeld       = 700.0
	firstRidge       = 12.0
	ridgeGrowth      = 0.2
	firstPrice       = 2.0
	priceGrowth      = 0.15
	priceSteps       = 7.0
	pricePatience    = 2.0
	priceFall        = 0.55
	ridgeFall        = 0.45
	leastRidge       = 0.15
	birthsPerRound   = 25.0
	birthRows        = 10000.0
	birthGrowth      = 0.4
	brierFloor       = 0.05
	sizeCost         = 0.006
	numberReach      = 4.0
	categoryReach    = 2.0
	meanDistance     = 2.0
	smootherRidge    = 0.3
	inventedRows     = 3000.0
	leastCopies      = 4.0
	mates            = 4.0
	studyPrice       = 0.02
	studyGrowth      = 0.25
	studyRounds      = 7.0
	studyRidge       = 1.0
	studyFall        = 1.6
	teachRows        = 1200.0
	finalRounds      = 3.0
	roundingCost     = 0.003
	eliminationShare = 0.2
	limitRounds      = 2.0
	economyRounds    = 8.0
	marginShare      = 0.7
	listPrice        = 0.3
	listRounds       = 8.0
	listBelief       = 0.7
	listStarts       = 3.0
	listRidge        = 1.0
	plateau          = 0.01
	lengthStep       = 2.0
	referenceRows    = 400.0
	spareCost        = 0.05
	listGrowth       = 0.6
	limitPrice       = 3.0
	dropChance       = 0.7
	mostThinning     = 16.0
	slideRange       = 3.0
	tinyRows         = 24.0
)
