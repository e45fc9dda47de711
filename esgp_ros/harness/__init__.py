"""What starts and feeds whole node graphs: the demo, the simulation, the live benchmark."""
