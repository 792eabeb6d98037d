"""What each of the ensemble's experts learns. cpp/src/classifiers/experts.cpp runs them."""
