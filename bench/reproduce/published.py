"""The data sets and the figures of the two papers. Accuracies are means, in percent."""

# Each data set's number of features, and the sizes of its classes in rising order.
DATA = {
    "wdbc": (30, [212, 357]),
    "ionosphere": (34, [126, 225]),
    "forest-types": (27, [136, 189]),
    "rafpd": (46, [120, 120]),
    "spectf": (44, [55, 212]),
    "balance-scale": (4, [49, 288, 288]),
    "dry-bean": (16, [522, 1322, 1630, 1928, 2027, 2636, 3546]),
}

# The LDNM paper's Table 2: MSE, training accuracy and test accuracy. FS is feature selection.
TABLE_2 = {
    "wdbc": {
        "FS+CSO": (0.0254, 94.69, 94.15),
        "CSO": (0.0344, 94.30, 93.47),
        "FS+BP": (0.0547, 87.06, 86.64),
        "BP": (0.160, 62.85, 62.63),
    },
    "ionosphere": {
        "FS+CSO": (0.0486, 89.47, 84.46),
        "CSO": (0.0761, 82.05, 79.68),
        "FS+BP": (0.0996, 76.44, 74.72),
        "BP": (0.154, 64.32, 63.89),
    },
}

# Table 3: test accuracy of each stage, trained by FS+CSO.
TABLE_3 = {
    "wdbc": {"neuron": 94.15, "pruned": 93.19, "circuit": 90.02},
    "ionosphere": {"neuron": 84.46, "pruned": 84.38, "circuit": 85.70},
}

# Table 6: test accuracy in 3 × 10 folds.
TABLE_6_DATA = ["forest-types", "ionosphere", "rafpd", "spectf", "wdbc"]
TABLE_6 = {
    "LDNM": [86.66, 87.35, 80.00, 80.53, 94.44],
    "KNN": [86.57, 85.57, 82.36, 71.20, 96.78],
    "MLP": [84.62, 86.90, 75.97, 79.42, 95.37],
    "Random forest": [83.90, 88.90, 79.44, 78.80, 94.08],
    "NB": [80.92, 88.41, 83.75, 67.72, 93.15],
    "SVM": [83.60, 81.11, 81.25, 79.42, 93.96],
    "Decision tree": [85.03, 87.65, 74.44, 72.45, 92.39],
}

# Table 7, over 150 folds: mean rank, z, p, and p after Bonferroni–Dunn.
TABLE_7 = {
    "LDNM": (3.26, 0.0, 1.0, 1.0),
    "KNN": (3.6867, 1.710472, 0.087179, 0.523072),
    "MLP": (3.8333, 2.298447, 0.021536, 0.129218),
    "Random forest": (3.85, 2.365262, 0.018017, 0.108104),
    "NB": (4.3367, 4.316269, 0.000016, 0.000095),
    "SVM": (4.38, 4.489989, 0.000007, 0.000043),
    "Decision tree": (4.6533, 5.58576, 0.0, 0.0),
}
