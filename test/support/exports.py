"""Three frames of made-up motion in the layout of each tool's export, and what to select in it."""

EXPORTS = {
    "motive.csv": (
        "cup",
        "Format Version,1.23,Rotation Type,Quaternion,Length Units,Millimeters\n\n"
        ",Type,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,"
        "Marker,Marker,Marker\n"
        ",Name,cup,cup,cup,cup,cup,cup,cup,stray,stray,stray\n"
        ",ID,A1,A1,A1,A1,A1,A1,A1,B2,B2,B2\n"
        ",,Rotation,Rotation,Rotation,Rotation,Position,Position,Position,"
        "Position,Position,Position\n"
        "Frame,Time (Seconds),X,Y,Z,W,X,Y,Z,X,Y,Z\n"
        "0,0.00,0,0.6,0,0.8,100,200,300,,,\n"
        "1,0.01,0,0.6,0,0.8,110,200,300,1,2,3\n"
        "2,0.02,0,0.6,0,0.8,120,200,300,,,\n",
    ),
    "vicon.csv": (
        "cup",
        "Devices\n1000\n,,Plate - Force\nFrame,Sub Frame,Fx\n,,N\n1,0,9.5\n\n"
        "Trajectories\n100\n,,Ann:elbow,,,Ann:cup,,\nFrame,Sub Frame,X,Y,Z,X,Y,Z\n"
        ",,mm,mm,mm,mm,mm,mm\n"
        "41,0,1,2,3,100,200,300\n42,0,,,,110,200,300\n43,0,1,2,3,120,200,300\n\n"
        "Model Outputs\n100\n",
    ),
    "qualisys.tsv": (
        "cup",
        "NO_OF_FRAMES\t3\nNO_OF_MARKERS\t2\nFREQUENCY\t100\nDATA_INCLUDED\t3D\n"
        "MARKER_NAMES\telbow\tcup\n"
        "Frame\tTime\telbow X\telbow Y\telbow Z\tcup X\tcup Y\tcup Z\n"
        "7\t0.06\t1\t2\t3\t100\t200\t300\n8\t0.07\tNULL\tNULL\tNULL\t110\t200\t300\n"
        "9\t0.08\t1\t2\t3\t120\t200\t300\n",
    ),
    "markers.trc": (
        "cup",
        "PathFileType\t4\t(X/Y/Z)\tmarkers.trc\n"
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\n100\t100\t3\t2\tcm\n"
        "Frame#\tTime\telbow\t\t\tcup\t\t\n\t\tX1\tY1\tZ1\tX2\tY2\tZ2\n\n"
        "1\t0.00\t1\t2\t3\t10\t20\t30\n2\t0.01\t1\t2\t3\t11\t20\t30\n3\t0.02\t1\t2\t3\t12\t20\t30\n",
    ),
    "tum.txt": (
        "",
        "# estimated trajectory\n# timestamp tx ty tz qx qy qz qw\n"
        "1305031098.66 0.10 0.2 0.3 0 0.6 0 0.8\n1305031098.67 0.11 0.2 0.3 0 0.6 0 0.8\n"
        "1305031098.68 0.12 0.2 0.3 0 0.6 0 0.8\n",
    ),
    "plotjuggler.csv": (
        "",
        "__time,/cup/header/stamp,/cup/point/x,/cup/point/y,/cup/point/z,/cmd_vel/linear/x\n"
        "1780000000.1,132.00,0.10,0.2,0.3,\n1780000000.2,,,,,1.0\n"
        "1780000000.3,132.01,0.11,0.2,0.3,\n1780000000.7,132.02,0.12,0.2,0.3,1.0\n",
    ),
    "rostopic.csv": (
        "",
        "%time,field.header.seq,field.header.stamp,field.header.frame_id,"
        "field.point.x,field.point.y,field.point.z\n"
        "1780000000100000000,1,132000000000,/map,0.10,0.2,0.3\n"
        "1780000000300000000,2,132010000000,/map,0.11,0.2,0.3\n"
        "1780000000700000000,3,132020000000,/map,0.12,0.2,0.3\n",
    ),
}
