"""The push-recovery study of Lee et al. (2015), and the tuning of gains. The analysis needs no PyBullet."""
