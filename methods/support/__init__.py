"""What the whole project needs once: errors, option checks, threads, memory and safe writes."""
