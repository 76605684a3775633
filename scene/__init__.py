"""What lives in the .blend: settings, scene objects as plain data, and the sample mannequin."""
