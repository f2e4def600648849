"""Given a model: standardise, derive, compare and link. Each step is a pure function of its inputs."""
