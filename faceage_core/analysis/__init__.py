"""From images and video to faces, each with the estimates of every output."""
