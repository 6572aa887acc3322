package nethost

const noFollow = 0 // this system launches nothing
